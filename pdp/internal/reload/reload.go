// Package reload keeps a decision point on the newest good policy, or on the one that
// an operator has rolled back to.
//
// It reads the files again and again, and so needs to know nothing of how they are replaced.
package reload

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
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
	point   *gate.Point
	log     *slog.Logger
	private []string
	rereads bool
	started bool
	fault   atomic.Pointer[error]

	mu       sync.Mutex
	head     *policy.Files // the last that loaded
	digest   string        // of those
	rollback string        // the revision that was last tried in their place
	// seen is what the last looks have found, and settled what was last acted on.
	seen, settled string
	looks         int
	reported      time.Time
	deaf          bool // to rollbacks, since the state fails
}

// New keeps a Point's first revision, and applies any rollback.
func New(ctx context.Context, point *gate.Point, private []string, log *slog.Logger) (*Keeper, error) {
	first := point.Current()
	k := &Keeper{point: point, log: log, private: private, rereads: first.Files().CanReread(), settled: mark(first.Files(), nil)}
	k.keep(ctx, first)
	err := k.obey(ctx)
	k.started = true
	return k, err
}

// Fault says why the source's files are refused, or is nil. It does not wait for a load.
func (k *Keeper) Fault() error {
	if fault := k.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Head returns the last files of the source that loaded.
func (k *Keeper) Head() *policy.Files {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.head
}

// Run returns when ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for wait := pollTime; k.rereads; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
			wait = max(pollTime, busyPart*k.look(ctx))
		}
	}
}

// look returns how long the files took to read.
func (k *Keeper) look(ctx context.Context) time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	start := time.Now()
	files, err := k.head.Reread()
	took, now := time.Since(start), mark(files, err)
	if now != k.settled && err == nil {
		if i := slices.IndexFunc(files.Paths(), isBeingWritten); i >= 0 {
			err = fmt.Errorf("%s is still open for writing", files.Paths()[i])
			now = mark(nil, err)
		}
	}
	if k.looks++; now != k.seen {
		k.seen, k.looks = now, 1
	}
	if now != k.settled && k.looks >= steadyLooks {
		if k.settled = now; err == nil && k.head.HasSettings() && !files.HasSettings() {
			err = fmt.Errorf("%s: its settings are gone or empty; if that is meant, send SIGHUP", files.Source())
		}
		k.adopt(ctx, files, err)
	}
	if err = k.obey(ctx); err != nil && !k.deaf && ctx.Err() == nil {
		k.log.Error("a rollback may not be in force", "because", err)
	}
	k.deaf = err != nil
	if k.Fault() != nil && time.Since(k.reported) > remindTime {
		k.complain()
	}
	return took
}

// mark is the same for as long as there is nothing new to load. Where the files
// really are counts, since that is what the policy protects.
func mark(files *policy.Files, err error) string {
	if err != nil {
		return err.Error()
	}
	parts := []string{files.Digest()}
	for _, path := range files.Paths() {
		target, _ := filepath.EvalSymlinks(path) // one that has just gone shows at the next look
		parts = append(parts, target)
	}
	return fmt.Sprint(parts)
}

// Reload loads the files as they are now, even if they have not changed.
func (k *Keeper) Reload(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.rereads {
		return nil
	}
	files, err := k.head.Reread()
	k.settled = mark(files, err)
	k.adopt(ctx, files, err)
	return errors.Join(k.Fault(), k.obey(ctx))
}

func (k *Keeper) adopt(ctx context.Context, files *policy.Files, err error) {
	var next *gate.Gate
	if err == nil {
		next, err = k.point.Next(files)
	}
	if k.fault.Store(&err); err != nil {
		k.refuse()
		return
	}
	unchanged := files.Digest() == k.digest
	if k.keep(ctx, next); !unchanged || k.rollback == "" {
		k.rollback = ""
		k.install(next, "reload")
	}
}

func (k *Keeper) keep(ctx context.Context, g *gate.Gate) {
	k.head, k.digest = g.Files(), g.Files().Digest()
	k.head.Accept()
	if store := k.point.Shared(); store != nil {
		head := state.Head{Source: k.head.Source(), Revision: g.Revision(), Digest: k.digest, Signer: k.head.Signer(), Private: k.private, Files: k.head.Encode}
		if err := store.Keep(ctx, head); err != nil {
			k.log.Warn("this revision is not kept for a rollback", "because", err)
		}
	}
}

// obey carries out a rollback, or its end.
func (k *Keeper) obey(ctx context.Context) error {
	store := k.point.Shared()
	if store == nil {
		return nil
	}
	// If another process has seen newer files first, what was rolled back must not return meanwhile.
	found, err := store.RolledBack(ctx, k.head.Source(), k.digest)
	if err != nil || found == nil || *found == k.rollback {
		return err
	}
	files, wanted := k.head, *found
	if wanted != "" {
		_, kept, err := store.Revision(ctx, k.head.Source(), wanted)
		if err != nil {
			return err
		}
		if files, err = k.head.Restore(kept); err != nil {
			return err
		}
	}
	k.rollback = wanted
	next, err := k.point.Next(files)
	if k.fault.Store(&err); err != nil {
		k.refuse()
		return fmt.Errorf("the rollback to %s: %w", wanted, err)
	}
	k.install(next, "rollback")
	return nil
}

func (k *Keeper) install(next *gate.Gate, action string) {
	before := k.point.Current().Revision()
	k.point.Install(next)
	k.log.Info("another revision of the policy is in force", "after", action, "policy", k.head.Source(), "revision", next.Revision(), "before", before)
	if k.started { // else nothing was in force before, and a hook would add a record to each call
		k.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: action, Revision: next.Revision(), Reason: k.head.Source() + ", in place of " + before})
	}
}

func (k *Keeper) refuse() {
	k.complain()
	k.point.Note(&pb.AuditRecord{Kind: audit.Policy, Action: "refuse", Revision: k.point.Current().Revision(), Reason: k.Fault().Error()})
}

func (k *Keeper) complain() {
	k.reported = time.Now()
	k.log.Error("the changed policy is refused, and the last good one stays in force", "revision", k.point.Current().Revision(), "because", k.Fault())
}
