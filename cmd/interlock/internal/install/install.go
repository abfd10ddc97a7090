// Package install makes a user's coding agents run Interlock, checks that they do, and undoes it.
package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/cmd/interlock/internal/wrap"
	"github.com/interlock/interlock/pdp/authoring"
)

// Options says what to install.
type Options struct {
	// Hosts holds names. The default is every host that is present.
	Hosts []string
	// Program is the absolute path of Interlock.
	Program string
	// Source is as for [wrap.Options], and State a state's location. Where one is empty,
	// what is installed already keeps its own.
	Source []string
	State  string
	// Servers chooses among the local ones. Those that it skips are remembered.
	Servers wrap.Choice
	// Sandbox switches on the sandbox of each host that has one.
	Sandbox bool
	DryRun  bool
}

// A Result is what was done, or would be in a dry run.
type Result struct {
	Hosts []string
	Files []Change
	Notes []string
}

// A Change is what becomes of one file. Its lines hold no secret of that.
type Change struct {
	Path  string
	Lines []string
}

// policyOwner stands in the place of a host's name for the files of the first policy.
const policyOwner = "policy"

// Install guards hosts. After an error nothing has changed.
func Install(ctx context.Context, o Options) (*Result, error) {
	p, err := newPlan()
	if err != nil {
		return nil, err
	}
	hosts, err := p.choose(o.Hosts)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("no coding agent was found, on the PATH or by its folder: name one of %s", strings.Join(HostNames(), ", "))
	}
	if err := p.noteChoice(hosts, o.Program, o.Servers); err != nil {
		return nil, err
	}
	result := new(Result)
	invocations := make([]invocation, len(hosts))
	for i, h := range hosts {
		if invocations[i], err = p.invocation(ctx, h, o); err != nil {
			return nil, err
		}
	}
	for i, h := range hosts {
		p.owner = h.Name
		if err := p.guardHost(h, invocations[i], o); err != nil {
			return nil, err
		}
		if _, has := h.guard.(sandbox); o.Sandbox && !has {
			result.Notes = append(result.Notes, h.Name+" has no sandbox that takes file rules, so it has the hook alone.")
		}
		result.Hosts = append(result.Hosts, h.Name)
	}
	if o.Sandbox && len(result.Notes) == len(hosts) {
		return nil, errors.New("--sandbox is for claude-code and codex, and neither is among the hosts")
	}
	result.Notes = append(result.Notes, p.notes...)
	p.noteChanges()
	if slices.ContainsFunc(p.files, func(f *file) bool { return f.changes() && len(p.record.of(f).Added[wrapped]) > 0 }) {
		result.Notes = append(result.Notes, "A server's tool that the policy does not know gets its `default`. Under the coding preset that is an ask, at each call: "+
			"`interlock allow --last` admits such a tool.")
	}
	return result, p.finish(result, o.DryRun)
}

func (p *plan) guardHost(h host, v invocation, o Options) error {
	if err := h.guard.add(p, h, v); err != nil {
		return err
	}
	if err := wrapServers(p, h, v, o.Servers); err != nil {
		return err
	}
	box, has := h.guard.(sandbox)
	if !has {
		return nil
	}
	rules, err := p.fileRules(v)
	switch {
	case err != nil:
		return err
	case rules != nil:
		return box.setRules(p, rules, o.Sandbox)
	case o.Sandbox:
		return errors.New("--sandbox needs a policy on this machine, to take the file rules from")
	default:
		return nil
	}
}

// invocation returns how a host is to run Interlock. What the options leave open is taken
// from the host's present hook, or else from another host's.
func (p *plan) invocation(ctx context.Context, h host, o Options) (invocation, error) {
	present, err := h.guard.installed(p, h)
	if err != nil && (!errors.Is(err, errByHand) || o.Source == nil) {
		return invocation{}, err
	}
	for _, other := range p.hosts {
		if present == nil {
			present, _ = other.guard.installed(p, other) // a host that is not chosen may be broken
		}
	}
	v := invocation{program: o.Program}
	if present != nil {
		v.flags = present.flags
	}
	source := o.Source
	switch policy := v.value("--policy"); {
	case source != nil:
	case v.value("--pdp") == "" && policy == "":
		source = []string{"--policy", p.policy}
		err = p.firstPolicy(ctx)
	case policy != "" && !filepath.IsAbs(policy) && !strings.Contains(policy, "://"):
		err = fmt.Errorf("the present hook's policy, %s, is another in each folder: name one with --policy", policy)
	default:
		source, err = wrap.SourceFlags(policy, v.value("--policy-key"), v.value("--pdp"))
		if err != nil {
			err = fmt.Errorf("%w\nThe present hook uses it. Mend it, name another with --policy, or start anew after --undo", err)
		}
	}
	if err != nil && o.Source == nil {
		return v, err
	}
	if v.value("--policy-key") != "" && !slices.Contains(source, "--policy-key") {
		return v, fmt.Errorf("the hook of %s takes only a signed policy: name a --policy-key too, or undo first", h.Name)
	}
	v = v.without(sourceFlags...)
	switch {
	case source[0] == "--pdp":
		v = v.without(localFlags...)
	case o.State != "":
		v = v.without("--state")
		source = append(slices.Clip(source), "--state", o.State)
	}
	v.flags = slices.Concat(source, v.flags)
	return v, nil
}

// firstPolicy plans to write the coding preset, unless the usual place has a policy.
func (p *plan) firstPolicy(ctx context.Context) error {
	if entries, err := os.ReadDir(p.policy); len(entries) > 0 {
		_, err = wrap.SourceFlags(p.policy, "", "")
		return err
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(p.files, func(f *file) bool { return f.owner == policyOwner }) {
		return nil
	}
	stage, err := os.MkdirTemp("", "interlock-install")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	draft, err := authoring.Init(ctx, stage, authoring.InitOptions{Preset: "coding"})
	if err != nil {
		return err
	}
	if p.summaries[p.policy], err = authoring.Summarize(stage); err != nil {
		return err
	}
	for _, name := range draft.Files {
		f, err := p.open(filepath.Join(p.policy, name))
		if err != nil {
			return err
		}
		if f.after, err = os.ReadFile(filepath.Join(stage, name)); err != nil {
			return err
		}
		f.owner = policyOwner
		f.say("+ from the coding preset")
	}
	return nil
}

// finish describes the changes, and makes them.
func (p *plan) finish(result *Result, dryRun bool) error {
	for _, f := range p.files {
		if f.changes() {
			result.Files = append(result.Files, Change{f.path, f.lines})
		}
	}
	slices.SortFunc(result.Files, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	if dryRun || len(result.Files) == 0 && !p.choiceChanged {
		return nil
	}
	if err := p.saveRecord(); err != nil {
		return err
	}
	if err := p.commit(); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	return nil
}

// State returns the one that the installed hooks are given, or "".
func State() string {
	p, err := newPlan()
	if err != nil {
		return ""
	}
	for _, h := range p.hosts {
		if v, _ := h.guard.installed(p, h); v != nil && v.value("--state") != "" {
			return v.value("--state")
		}
	}
	return ""
}
