package point

import (
	"context"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/secrets"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
)

// A Revision is a policy that is ready to decide. It never changes.
type Revision struct {
	*gate.Gate
	Files *source.Files

	tokenFiles []string      // those that the state knew of
	replaced   chan struct{} // closed when another is in force
}

// ID names the policy by its content.
func (r *Revision) ID() string { return r.Policy.Revision }

// Current returns the Revision in force. A call must take it once, and keep to it.
func (p *Point) Current() *Revision { return p.current.Load() }

// Next loads other files, with the rules compiled for the tools that are in use.
func (p *Point) Next(files *source.Files) (*Revision, error) {
	next, err := p.load(files)
	if err != nil {
		return nil, err
	}
	next.Warm(p.Current().Gate)
	return next, nil
}

// Install puts a Revision in force.
func (p *Point) Install(r *Revision) {
	if p.Audit != nil {
		p.Audit.Retain(audit.Retention{MaxAge: r.Policy.Audit.MaxAge, MaxRecords: r.Policy.Audit.MaxRecords})
	}
	if old := p.current.Swap(r); old != nil {
		close(old.replaced)
	}
	if r.Policy.Shadow {
		p.Log.Warn("the policy is in shadow mode: it blocks nothing")
	} else if len(r.Policy.ShadowRules) > 0 {
		p.Log.Warn("some rules are in shadow mode: they block nothing", "rules", r.Policy.ShadowRules)
	}
}

// load also keeps tools from the token files of the other processes with this state.
func (p *Point) load(files *source.Files) (*Revision, error) {
	tokenFiles, err := p.readTokenFiles(p.life)
	if current := p.Current(); err != nil && current != nil { // a policy still reloads while the state is down
		tokenFiles, err = current.tokenFiles, nil
	}
	if err != nil {
		return nil, err
	}
	rules, err := p.loadRules(files, slices.Concat(state.Private(p.options.State), p.options.Private, tokenFiles))
	if err != nil {
		return nil, err
	}
	g, err := gate.New(p.Services, rules)
	if err != nil {
		return nil, err
	}
	return &Revision{Gate: g, Files: files, tokenFiles: tokenFiles, replaced: make(chan struct{})}, nil
}

func (p *Point) loadRules(files *source.Files, private []string) (r gate.Rules, err error) {
	r.Source = files.Source()
	if r.Policy, err = policy.Load(files, p.Disk, private, p.options.Beside...); err != nil {
		return r, err
	}
	r.Engine, err = r.Policy.Compile(engine.Options{
		Mode: p.options.Mode, Budget: p.options.Budget,
		OnFallback: func(reason error) { p.Log.Warn("some rules run on OPA, which is slower", "because", reason) },
	})
	if err != nil {
		return r, err
	}
	r.Masker = secrets.NewMasker(p.Disk, r.Policy)
	r.Catalog = catalog.New(catalog.Options{
		Policy: r.Policy, Engine: r.Engine, Masker: r.Masker, State: p.State, Definitions: p.definitions, Log: p.Log, Note: p.Note,
	})
	if p.sender != nil {
		r.Notifier, err = p.sender.Notifier(r.Policy.Notify)
	}
	return r, err
}

func (p *Point) readTokenFiles(ctx context.Context) ([]string, error) {
	if p.Shared() == nil {
		return nil, nil
	}
	return p.Shared().TokenFiles(ctx)
}

// MissesTokenFile reports whether the Revision in force must be loaded again, to guard a file that it did not know of.
func (p *Point) MissesTokenFile(ctx context.Context) bool {
	known := p.Current().tokenFiles
	now, _ := p.readTokenFiles(ctx) // the next look asks again
	return slices.ContainsFunc(now, func(path string) bool { return !slices.Contains(known, path) })
}
