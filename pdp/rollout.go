package pdp

import (
	"context"
	"errors"
	"log/slog"

	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/reload"
	"github.com/interlock/interlock/pdp/internal/replay"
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
	for _, k := range p.keepers {
		err = errors.Join(err, k.Reload(ctx))
	}
	return err
}

func (p *PDP) keep(point *gate.Point, private []string, log *slog.Logger) error {
	k, err := reload.New(p.life, point, private, log)
	if p.keepers = append(p.keepers, k); err == nil && !p.config.fixed {
		p.running.Go(func() { k.Run(p.life) })
	}
	return err
}

// openCandidate also changes the settings of the policy in force, so that it shows the
// candidate its calls and protects the candidate's files.
func (p *PDP) openCandidate(live *policy.Files, settings *gate.Options) error {
	files, err := policy.ReadFiles(p.config.candidate)
	if err != nil {
		return err
	}
	own := *settings
	own.Beside, own.Log = []*policy.Files{live}, settings.Log.With("role", "candidate")
	if p.candidate, err = replay.NewCandidate(files, own); err != nil {
		return err
	}
	settings.Beside, settings.Witness = []*policy.Files{files}, p.candidate.Witness
	return p.keep(p.candidate.Point(), nil, own.Log)
}
