// Package reload keeps a decision point on the newest good policy, or on the one that
// an operator has rolled back to.
//
// It reads the files again and again, and so needs to know nothing of how they are replaced.
package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/tick"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// pollTime is how often files are read once they have changed, and tick.Idle until then.
	pollTime = 250 * time.Millisecond
	// steadyLooks is how often in a row files must read the same before they count.
	steadyLooks = 3
	// A policy that is slow to read is read less often: at most this part of the time.
	busyPart = 20
	// remindTime is how often the log repeats that a policy is refused.
	remindTime = time.Minute
)

// A Reloader looks after the policy of one Point. It is safe for concurrent use.
type Reloader struct {
	point   *point.Point
	log     *slog.Logger
	private []string
	rereads bool
	started bool
	fault   atomic.Pointer[error]

	mu       sync.Mutex
	head     *source.Files // the last that loaded
	kept     state.Head    // what the state has been told of those
	toldIn   int64         // the generation of the state then, or -1 if that failed
	rollback string        // the revision that was last tried in their place
	order    order
	// seen is what the last looks have found, and settled what was last acted on.
	seen, settled string
	looks         int
	reported      time.Time
	stateFails    bool // so a rollback may have been missed
}

// Fault says why the source's files are refused, or is nil. It does not wait for a load.
func (r *Reloader) Fault() error {
	if fault := r.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Head returns the last files of the source that loaded.
func (r *Reloader) Head() *source.Files {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.head
}

// Run returns when ctx ends.
func (r *Reloader) Run(ctx context.Context) {
	var stateChanged <-chan struct{}
	if store := r.point.Shared(); store != nil {
		var stop func()
		stateChanged, stop = store.SourceSignals()
		defer stop()
	}
	r.lockAndFollowState(ctx) // it may have changed since the start
	for due := time.After(tick.Until(tick.Idle)); ; {
		select {
		case <-ctx.Done():
			return
		case <-stateChanged:
			r.lockAndFollowState(ctx)
		case <-due:
			due = time.After(r.look(ctx))
		}
	}
}

// look returns how long to wait for the next one.
func (r *Reloader) look(ctx context.Context) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	var took time.Duration
	settled := r.settled
	if r.rereads {
		took = r.lookAtFiles(ctx)
	}
	if r.settled != settled || r.stateFails || r.toldIn < 0 {
		r.followState(ctx)
	}
	if r.Fault() != nil && time.Since(r.reported) > remindTime {
		r.logRefusal()
	}
	if r.rereads && r.seen != r.settled {
		return max(busyPart*took, pollTime)
	}
	return max(busyPart*took, tick.Until(tick.Idle))
}

func (r *Reloader) lockAndFollowState(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followState(ctx)
}

// followState carries out what the state says of the policy.
func (r *Reloader) followState(ctx context.Context) {
	err := errors.Join(r.applyRollback(ctx), r.guardTokens(ctx))
	if err != nil && !r.stateFails && ctx.Err() == nil {
		r.log.Error("a rollback may not be in force", "because", err)
	}
	r.stateFails = err != nil
}

func (r *Reloader) lookAtFiles(ctx context.Context) time.Duration {
	start := time.Now()
	files, err := r.head.Reread()
	took, now := time.Since(start), fingerprint(files, err)
	if now != r.settled && err == nil {
		if err = r.checkWhole(ctx, files); err != nil {
			now = fingerprint(nil, err)
		}
	}
	r.looks++
	if now != r.seen {
		r.seen, r.looks = now, 1
	}
	if now != r.settled && r.looks >= steadyLooks {
		r.settled = now
		r.adopt(ctx, files, err)
	}
	return took
}

// checkWhole refuses files that look half written, unless they have been published or another process has loaded them.
func (r *Reloader) checkWhole(ctx context.Context, files *source.Files) error {
	err := cmp.Or(checkClosed(files), checkSettings(r.head, files), checkRemoved(r.head, files))
	if err == nil {
		return nil
	}
	stored, _ := r.sourceState(ctx) // applyRollback reports a state that fails
	if stored != nil && stored.Digest == files.Digest() && stored.Digest != r.kept.Digest {
		return nil
	}
	return err
}

// Reload loads the files as they are now, even if they have not changed.
func (r *Reloader) Reload(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.rereads {
		return r.applyRollback(ctx)
	}
	files, err := r.head.Reread()
	r.settled = fingerprint(files, err)
	r.adopt(ctx, files, err)
	return errors.Join(r.Fault(), r.applyRollback(ctx))
}

// ApplyRollback carries out a rollback, or its end, without waiting for the next look.
func (r *Reloader) ApplyRollback(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.applyRollback(ctx)
}

// adopt makes files the head. They come into force unless a rollback stands in for them, which applyRollback sees to.
func (r *Reloader) adopt(ctx context.Context, files *source.Files, err error) {
	var next *point.Revision
	var signed int64
	if err == nil {
		signed, err = r.order.check(ctx, r.point.Shared(), r.kept.Digest, files)
	}
	if err == nil {
		next, err = r.point.Next(files)
	}
	r.fault.Store(&err)
	if err != nil {
		r.refuse()
		return
	}
	isRolledBack := r.rollback != "" && files.Digest() == r.kept.Digest
	r.keep(ctx, files, signed)
	if stored, _ := r.sourceState(ctx); stored != nil && stored.Covers(r.kept.Digest) { // applyRollback reports a state that fails
		isRolledBack = stored.Rollback != ""
	}
	if !isRolledBack {
		r.rollback = ""
		r.install(next, "reload")
	}
}

// HeadOf describes files for the state.
func HeadOf(files *source.Files, private []string, loader state.Loader) state.Head {
	return state.Head{
		Source: files.Source(), Revision: files.Revision(), Digest: files.Digest(), Signer: files.Signer(), Private: private, Loader: loader, Files: files.Encode,
	}
}

func (r *Reloader) setHead(files *source.Files) {
	host, _ := os.Hostname() // without one, no operator takes its own files for these
	r.head, r.kept = files, HeadOf(files, r.private, state.Loader{Host: host, RealPath: state.RealPath(files.Source()), Channels: notify.Available(), Keys: files.KeyIDs()})
}

func (r *Reloader) keep(ctx context.Context, files *source.Files, signed int64) {
	r.setHead(files)
	r.kept.Signed = signed
	r.order.note(files, signed)
	files.Accept()
	if err := r.tell(ctx); err != nil {
		r.log.Warn("this revision is not kept for a rollback yet", "because", err)
	}
}

// tell gives the state the head.
func (r *Reloader) tell(ctx context.Context) error {
	store := r.point.Shared()
	if store == nil {
		return nil
	}
	r.toldIn = -1
	err := store.Keep(database.Briefly(ctx), r.kept)
	if err == nil {
		r.toldIn = store.Generation()
	}
	return err
}

func (r *Reloader) sourceState(ctx context.Context) (*state.SourceState, error) {
	store := r.point.Shared()
	if store == nil {
		return nil, nil
	}
	if err := store.JoinRollback(ctx, r.head.Source()); err != nil {
		return nil, err
	}
	return store.SourceState(ctx, r.head.Source())
}

// applyRollback carries out a rollback, or its end.
func (r *Reloader) applyRollback(ctx context.Context) error {
	store := r.point.Shared()
	stored, err := r.sourceState(ctx)
	if err == nil && store != nil && (stored == nil || r.toldIn != store.Generation()) {
		if err = r.tell(ctx); err == nil {
			stored, err = r.sourceState(ctx)
		} else if errors.Is(err, database.ErrLocked) { // the state could be read, and the next look tells again
			err = nil
		}
	}
	// If another process has seen newer files first, what was rolled back must not return meanwhile.
	if stored == nil || stored.Rollback == r.rollback || stored.Rollback == "" && !stored.Covers(r.kept.Digest) {
		return err
	}
	files := r.head
	if stored.Rollback != "" {
		if files, err = restore(ctx, store, r.head, stored.Rollback); err != nil {
			return err
		}
	}
	r.rollback = stored.Rollback
	next, err := r.point.Next(files)
	r.fault.Store(&err)
	if err != nil {
		r.refuse()
		return fmt.Errorf("the rollback to %s: %w", stored.InForce(), err)
	}
	r.install(next, "rollback")
	return nil
}

// restore returns a kept revision of the source that some files are from.
func restore(ctx context.Context, store *state.Store, like *source.Files, revision string) (*source.Files, error) {
	_, kept, err := store.Revision(ctx, like.Source(), revision)
	if err != nil {
		return nil, err
	}
	return like.Restore(kept)
}

// guardTokens loads the revision in force again, if another process has named a file that it must guard.
func (r *Reloader) guardTokens(ctx context.Context) error {
	current := r.point.Current()
	if !r.point.MissesTokenFile(ctx) {
		return nil
	}
	next, err := r.point.Next(current.Files)
	if err == nil {
		r.point.Install(next)
	}
	return err
}

func (r *Reloader) install(next *point.Revision, action string) {
	before := r.point.Current().ID()
	r.point.Install(next)
	r.log.Info("another revision of the policy is in force", "after", action, "policy", r.head.Source(), "revision", next.ID(), "before", before)
	if r.started { // else nothing was in force before, and a hook would add a record to each call
		r.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: action, Revision: next.ID(), Reason: r.head.Source() + ", in place of " + before})
	}
}

func (r *Reloader) refuse() {
	r.logRefusal()
	r.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: "refuse", Revision: r.point.Current().ID(), Reason: r.Fault().Error()})
}

func (r *Reloader) logRefusal() {
	r.reported = time.Now()
	r.log.Error("the changed policy is refused, and the last good one stays in force", "revision", r.point.Current().ID(), "because", r.Fault())
}
