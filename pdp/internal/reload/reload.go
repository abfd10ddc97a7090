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

// A Keeper looks after the policy of one Point. It is safe for concurrent use.
type Keeper struct {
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
	deaf          bool // to rollbacks, since the state fails
}

// Fault says why the source's files are refused, or is nil. It does not wait for a load.
func (k *Keeper) Fault() error {
	if fault := k.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Head returns the last files of the source that loaded.
func (k *Keeper) Head() *source.Files {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.head
}

// Run returns when ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var stateChanged <-chan struct{}
	if store := k.point.Shared(); store != nil {
		var stop func()
		stateChanged, stop = store.SourceSignals()
		defer stop()
	}
	k.heedNow(ctx) // it may have changed since the start
	for due := time.After(tick.Until(tick.Idle)); ; {
		select {
		case <-ctx.Done():
			return
		case <-stateChanged:
			k.heedNow(ctx)
		case <-due:
			due = time.After(k.look(ctx))
		}
	}
}

// look returns how long to wait for the next one.
func (k *Keeper) look(ctx context.Context) time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	var took time.Duration
	settled := k.settled
	if k.rereads {
		took = k.lookAtFiles(ctx)
	}
	if k.settled != settled || k.deaf || k.toldIn < 0 {
		k.heed(ctx)
	}
	if k.Fault() != nil && time.Since(k.reported) > remindTime {
		k.complain()
	}
	if k.rereads && k.seen != k.settled {
		return max(busyPart*took, pollTime)
	}
	return max(busyPart*took, tick.Until(tick.Idle))
}

func (k *Keeper) heedNow(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.heed(ctx)
}

// heed carries out what the state says of the policy.
func (k *Keeper) heed(ctx context.Context) {
	err := errors.Join(k.obey(ctx), k.guardTokens(ctx))
	if err != nil && !k.deaf && ctx.Err() == nil {
		k.log.Error("a rollback may not be in force", "because", err)
	}
	k.deaf = err != nil
}

func (k *Keeper) lookAtFiles(ctx context.Context) time.Duration {
	start := time.Now()
	files, err := k.head.Reread()
	took, now := time.Since(start), mark(files, err)
	if now != k.settled && err == nil {
		if err = k.checkWhole(ctx, files); err != nil {
			now = mark(nil, err)
		}
	}
	if k.looks++; now != k.seen {
		k.seen, k.looks = now, 1
	}
	if now != k.settled && k.looks >= steadyLooks {
		k.settled = now
		k.adopt(ctx, files, err)
	}
	return took
}

// checkWhole refuses files that look half written, unless they have been published or another process has loaded them.
func (k *Keeper) checkWhole(ctx context.Context, files *source.Files) error {
	err := cmp.Or(checkClosed(files), checkSettings(k.head, files), checkRemoved(k.head, files))
	if err == nil {
		return nil
	}
	standing, _ := k.standing(ctx) // obey reports a state that fails
	if standing != nil && standing.Digest == files.Digest() && standing.Digest != k.kept.Digest {
		return nil
	}
	return err
}

// Reload loads the files as they are now, even if they have not changed.
func (k *Keeper) Reload(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.rereads {
		return k.obey(ctx)
	}
	files, err := k.head.Reread()
	k.settled = mark(files, err)
	k.adopt(ctx, files, err)
	return errors.Join(k.Fault(), k.obey(ctx))
}

// Obey carries out a rollback, or its end, without waiting for the next look.
func (k *Keeper) Obey(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.obey(ctx)
}

// adopt makes files the head. They come into force unless a rollback stands in for them, which obey sees to.
func (k *Keeper) adopt(ctx context.Context, files *source.Files, err error) {
	var next *point.Revision
	var signed int64
	if err == nil {
		signed, err = k.order.check(ctx, k.point.Shared(), k.kept.Digest, files)
	}
	if err == nil {
		next, err = k.point.Next(files)
	}
	if k.fault.Store(&err); err != nil {
		k.refuse()
		return
	}
	isRolledBack := k.rollback != "" && files.Digest() == k.kept.Digest
	k.keep(ctx, files, signed)
	if standing, _ := k.standing(ctx); standing != nil && standing.Covers(k.kept.Digest) { // obey reports a state that fails
		isRolledBack = standing.Rollback != ""
	}
	if !isRolledBack {
		k.rollback = ""
		k.install(next, "reload")
	}
}

// HeadOf describes files for the state.
func HeadOf(files *source.Files, private []string, loader state.Loader) state.Head {
	return state.Head{
		Source: files.Source(), Revision: files.Revision(), Digest: files.Digest(), Signer: files.Signer(), Private: private, Loader: loader, Files: files.Encode,
	}
}

func (k *Keeper) setHead(files *source.Files) {
	host, _ := os.Hostname() // without one, no operator takes its own files for these
	k.head, k.kept = files, HeadOf(files, k.private, state.Loader{Host: host, RealPath: state.RealPath(files.Source()), Channels: notify.Available(), Keys: files.KeyIDs()})
}

func (k *Keeper) keep(ctx context.Context, files *source.Files, signed int64) {
	k.setHead(files)
	k.kept.Signed = signed
	k.order.note(files, signed)
	files.Accept()
	if err := k.tell(ctx); err != nil {
		k.log.Warn("this revision is not kept for a rollback yet", "because", err)
	}
}

// tell gives the state the head.
func (k *Keeper) tell(ctx context.Context) error {
	store := k.point.Shared()
	if store == nil {
		return nil
	}
	k.toldIn = -1
	err := store.Keep(database.Briefly(ctx), k.kept)
	if err == nil {
		k.toldIn = store.Generation()
	}
	return err
}

func (k *Keeper) standing(ctx context.Context) (*state.Standing, error) {
	store := k.point.Shared()
	if store == nil {
		return nil, nil
	}
	if err := store.JoinRollback(ctx, k.head.Source()); err != nil {
		return nil, err
	}
	return store.Standing(ctx, k.head.Source())
}

// obey carries out a rollback, or its end.
func (k *Keeper) obey(ctx context.Context) error {
	store := k.point.Shared()
	standing, err := k.standing(ctx)
	if err == nil && store != nil && (standing == nil || k.toldIn != store.Generation()) {
		if err = k.tell(ctx); err == nil {
			standing, err = k.standing(ctx)
		} else if errors.Is(err, database.ErrLocked) { // the standing could be read, and the next look tells again
			err = nil
		}
	}
	// If another process has seen newer files first, what was rolled back must not return meanwhile.
	if standing == nil || standing.Rollback == k.rollback || standing.Rollback == "" && !standing.Covers(k.kept.Digest) {
		return err
	}
	files := k.head
	if standing.Rollback != "" {
		if files, err = restore(ctx, store, k.head, standing.Rollback); err != nil {
			return err
		}
	}
	k.rollback = standing.Rollback
	next, err := k.point.Next(files)
	if k.fault.Store(&err); err != nil {
		k.refuse()
		return fmt.Errorf("the rollback to %s: %w", standing.InForce(), err)
	}
	k.install(next, "rollback")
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
func (k *Keeper) guardTokens(ctx context.Context) error {
	current := k.point.Current()
	if !k.point.MissesTokenFile(ctx) {
		return nil
	}
	next, err := k.point.Next(current.Files)
	if err == nil {
		k.point.Install(next)
	}
	return err
}

func (k *Keeper) install(next *point.Revision, action string) {
	before := k.point.Current().ID()
	k.point.Install(next)
	k.log.Info("another revision of the policy is in force", "after", action, "policy", k.head.Source(), "revision", next.ID(), "before", before)
	if k.started { // else nothing was in force before, and a hook would add a record to each call
		k.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: action, Revision: next.ID(), Reason: k.head.Source() + ", in place of " + before})
	}
}

func (k *Keeper) refuse() {
	k.complain()
	k.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: "refuse", Revision: k.point.Current().ID(), Reason: k.Fault().Error()})
}

func (k *Keeper) complain() {
	k.reported = time.Now()
	k.log.Error("the changed policy is refused, and the last good one stays in force", "revision", k.point.Current().ID(), "because", k.Fault())
}
