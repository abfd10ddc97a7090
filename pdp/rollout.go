package pdp

import (
	"context"
	"errors"

	"github.com/interlock/interlock/pdp/internal/state"

	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// WithoutReload keeps the policy as it was opened, until [PDP.Reload].
func WithoutReload() Option { return func(c *config) { c.fixed = true } }

// WithCandidate names a second policy that decides each call too, off the call's path
// and with no effect on it. Where its effect differs, that is logged and recorded.
func WithCandidate(policy string) Option { return func(c *config) { c.candidate = &policy } }

// Reload loads the policy and any candidate as they are now, without waiting to see
// that they are whole. After an error, the last good one stays in force.
func (p *PDP) Reload(ctx context.Context) (err error) {
	if err := errors.Join(ctx.Err(), p.life.Err()); err != nil {
		return err
	}
	for _, s := range p.sources {
		if s.feed != nil {
			err = errors.Join(err, s.feed.Poll(ctx, s.recordOutage))
		}
		err = errors.Join(err, s.reloader.Reload(ctx))
	}
	return err
}

// openCandidate also changes the settings of the policy in force, so that it shows the
// candidate its calls and protects the candidate's files.
func (p *PDP) openCandidate(live *source.Files, keys archive.Keys, settings *point.Options) error {
	own := *settings
	own.Beside, own.Log = []*source.Files{live}, settings.Log.With("role", "candidate")
	own.DataState = func() *state.Store { return p.point.Shared() } // it decides only once that is open
	s, err := p.read(p.config.candidate, keys, own)
	if err != nil {
		return err
	}
	err = s.load(p.life, "", func(files *source.Files) (_ *point.Point, err error) {
		if p.candidate, err = replay.NewCandidate(files, own); err != nil {
			return nil, err
		}
		return p.candidate.Point(), nil
	})
	if err != nil {
		return err
	}
	settings.Beside = s.choices
	settings.OnDecision = p.candidate.Enqueue
	return p.keep(s, nil)
}
