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
func New(ctx context.Context, p *point.Point, read *source.Files, private []string, log *slog.Logger) (*Keeper, error) {
	k := &Keeper{point: p, log: log, private: private, rereads: read.CanReread(), head: read}
	standing, err := k.standing(ctx)
	if err != nil {
		return nil, err
	}
	var before *source.Files
	if standing != nil && standing.Digest != read.Digest() && k.rereads {
		if before, err = restore(ctx, p.Shared(), read, standing.Revision); err != nil {
			return nil, err
		}
	}
	isKnown := standing != nil && before == nil
	if err = k.start(ctx, before, read, isKnown); err != nil && before != nil {
		err = k.startFrom(ctx, before, standing, err)
	}
	if err != nil {
		return nil, err
	}
	err = k.obey(ctx)
	k.started = true
	return k, err
}

// start makes what the source holds the head.
func (k *Keeper) start(ctx context.Context, before, files *source.Files, isKnown bool) (err error) {
	if !isKnown {
		if files, err = Whole(ctx, before, files); err != nil {
			return err
		}
	}
	k.settled = mark(files, nil)
	signed, err := k.order.check(ctx, k.point.Shared(), "", files)
	if err != nil {
		return err
	}
	// Known files that the Point has not loaded are ones that a rollback stands in for.
	if !isKnown && k.point.Current().Files.Digest() != files.Digest() {
		next, err := k.point.Next(files)
		if err != nil {
			return err
		}
		k.point.Install(next)
	}
	k.keep(ctx, files, signed)
	return nil
}

// startFrom makes the last good files the head, since the source's are refused.
func (k *Keeper) startFrom(ctx context.Context, before *source.Files, standing *state.Standing, refusal error) error {
	store := k.point.Shared()
	files, err := restore(ctx, store, before, standing.InForce())
	if err != nil {
		return errors.Join(refusal, err)
	}
	next, err := k.point.Next(files)
	if err != nil {
		return errors.Join(refusal, err)
	}
	k.point.Install(next)
	k.setHead(before)
	k.toldIn, k.rollback = store.Generation(), standing.Rollback
	k.fault.Store(&refusal)
	k.refuse()
	return nil
}

// StandIn returns the revision to start from if files do not load, or nil. That is the one in
// force, if an operator has rolled back to it or the files are still being written. Otherwise
// a broken policy stops the start, so that its author hears of it.
func StandIn(ctx context.Context, place string, broken *source.Files) *source.Files {
	if place == "" || !broken.CanReread() {
		return nil
	}
	store, err := state.OpenStill(place)
	if err != nil {
		return nil
	}
	defer store.Close()
	standing, _ := store.Standing(ctx, broken.Source()) // the start fails, and says why the files do not load
	if standing == nil {
		return nil
	}
	files, _ := restore(ctx, store, broken, standing.InForce()) // likewise
	if standing.Rollback == "" && cmp.Or(checkClosed(broken), checkRemoved(files, broken)) == nil {
		return nil
	}
	return files
}
