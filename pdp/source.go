package pdp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/reload"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/archive"
	"github.com/interlock/interlock/pdp/internal/source/remote"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// DefaultPollInterval is the default of [WithPollInterval].
const DefaultPollInterval = time.Minute

// WithPolicyKey names a PEM file of public keys. The policy and any candidate must then
// be bundles that one of them has signed. No guarded tool may reach the file.
func WithPolicyKey(file string) Option {
	return func(c *config) { c.keyFile, c.private = &file, append(c.private, file) }
}

// WithPollInterval sets how often a policy's URL is asked for changes. With
// [WithoutReload], [Open] asks only if none with the same state has in that time.
func WithPollInterval(d time.Duration) Option { return func(c *config) { c.interval = d } }

// A policySource is where a policy comes from.
type policySource struct {
	choices  []*source.Files // to start from, the best first; then the one that loaded, if any did
	feed     *remote.Feed    // nil unless it is a URL
	log      *slog.Logger
	reloader *reload.Reloader
	point    *point.Point
}

func (c *config) readKeys() (archive.Keys, error) {
	switch {
	case c.keyFile == nil:
		return nil, nil
	case *c.keyFile == "":
		return nil, errors.New("the key's path is empty")
	}
	return archive.ReadPublicKeys(*c.keyFile)
}

func (p *PDP) read(path *string, keys archive.Keys, settings point.Options) (s *policySource, err error) {
	s = &policySource{log: settings.Log}
	if path == nil || !source.IsURL(*path) {
		s.choices = make([]*source.Files, 1)
		s.choices[0], err = source.ReadSigned(path, keys)
		return s, err
	}
	c := p.config
	if c.interval <= 0 && !c.fixed {
		return nil, fmt.Errorf("the poll interval must be above zero, not %v", c.interval)
	}
	if s.feed, err = remote.Open(p.life, *path, remote.Options{Keys: keys, State: state.Folder(settings.State), Interval: c.interval, Brief: c.fixed && c.interval > 0, Log: s.log}); err != nil {
		return nil, err
	}
	s.choices = s.feed.Start()
	return s, nil
}

// load tries each choice, and then what the state has to stand in for them. If all fail, the error is that of the best.
func (s *policySource) load(ctx context.Context, stateLocation string, open func(*source.Files) (*point.Point, error)) (first error) {
	for _, files := range s.choices {
		var err error
		if s.point, err = open(files); err == nil {
			s.choices = []*source.Files{files}
			return nil
		}
		if errors.Is(err, database.ErrLocked) { // any other files would wait for it again
			return err
		}
		if first == nil {
			first = err
		}
	}
	if files := reload.StandIn(ctx, stateLocation, s.choices[0]); files != nil {
		var err error
		if s.point, err = open(files); err == nil {
			return nil
		}
	}
	return first
}

// keep follows a source that has loaded.
func (p *PDP) keep(s *policySource, private []string) (err error) {
	if s.reloader, err = reload.New(p.life, s.point, s.choices[0], private, s.log); err != nil {
		return err
	}
	p.sources = append(p.sources, s)
	if s.feed != nil {
		s.feed.Report(s.recordOutage)
		if latest, _ := s.feed.Latest(); latest != s.choices[0] {
			_ = s.reloader.Reload(p.life) // it logs and records why the server's bundle is refused
		}
	}
	s.choices = nil
	if p.config.fixed {
		return nil
	}
	p.running.Go(func() { s.reloader.Run(p.life) })
	if s.feed != nil {
		p.running.Go(func() { s.feed.Run(p.life, s.recordOutage) })
	}
	return nil
}

func (s *policySource) recordOutage(cause error) {
	s.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: "stale", Revision: s.point.Current().ID(), Reason: cause.Error()})
}
