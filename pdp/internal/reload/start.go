package reload

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
)

// New takes over a Point that has decided nothing yet. Read is what its source held at the
// start: the Point has loaded that, or else what [StandIn] returned.
//
// To a hook, which starts for each call, every change comes as a start. So files that are not
// the last that the state knows must pass what a reload must, or else those stay in force.
func New(ctx context.Context, p *point.Point, read *source.Files, private []string, log *slog.Logger) (*Reloader, error) {
	r := &Reloader{point: p, log: log, private: private, rereads: read.CanReread(), head: read}
	stored, err := r.sourceState(ctx)
	if err != nil {
		return nil, err
	}
	var before *source.Files
	if stored != nil && stored.Digest != read.Digest() && r.rereads {
		if before, err = restore(ctx, p.Shared(), read, stored.Revision); err != nil {
			return nil, err
		}
	}
	isKnown := stored != nil && before == nil
	if err = r.start(ctx, before, read, isKnown); err != nil && before != nil {
		err = r.startFrom(ctx, before, stored, err)
	}
	if err != nil {
		return nil, err
	}
	err = r.applyRollback(ctx)
	r.started = true
	return r, err
}

// start makes what the source holds the head.
func (r *Reloader) start(ctx context.Context, before, files *source.Files, isKnown bool) (err error) {
	if !isKnown {
		if files, err = Whole(ctx, before, files); err != nil {
			return err
		}
	}
	r.settled = fingerprint(files, nil)
	signed, err := r.order.check(ctx, r.point.Shared(), "", files)
	if err != nil {
		return err
	}
	// Known files that the Point has not loaded are ones that a rollback stands in for.
	if !isKnown && r.point.Current().Files.Digest() != files.Digest() {
		next, err := r.point.Next(files)
		if err != nil {
			return err
		}
		r.point.Install(next)
	}
	r.keep(ctx, files, signed)
	return nil
}

// startFrom makes the last good files the head, since the source's are refused.
func (r *Reloader) startFrom(ctx context.Context, before *source.Files, stored *state.SourceState, refusal error) error {
	store := r.point.Shared()
	files, err := restore(ctx, store, before, stored.InForce())
	if err != nil {
		return errors.Join(refusal, err)
	}
	next, err := r.point.Next(files)
	if err != nil {
		return errors.Join(refusal, err)
	}
	r.point.Install(next)
	r.setHead(before)
	r.toldIn, r.rollback = store.Generation(), stored.Rollback
	r.fault.Store(&refusal)
	r.refuse()
	return nil
}

// StandIn returns the revision to start from if files do not load, or nil. That is the one in
// force, if an operator has rolled back to it or the files are still being written. Otherwise
// a broken policy stops the start, so that its author hears of it.
func StandIn(ctx context.Context, stateLocation string, broken *source.Files) *source.Files {
	if stateLocation == "" || !broken.CanReread() {
		return nil
	}
	store, err := state.OpenStill(stateLocation)
	if err != nil {
		return nil
	}
	defer store.Close()
	stored, _ := store.SourceState(ctx, broken.Source()) // the start fails, and says why the files do not load
	if stored == nil {
		return nil
	}
	files, _ := restore(ctx, store, broken, stored.InForce()) // likewise
	if stored.Rollback == "" && cmp.Or(checkClosed(broken), checkRemoved(files, broken)) == nil {
		return nil
	}
	return files
}
