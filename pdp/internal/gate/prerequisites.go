package gate

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/shape"
	"github.com/interlock/interlock/pdp/internal/state"
)

// An agent often sends a call together with the look-up that it depends on.

const (
	// arrivalTime is how long a call that finds nothing allows for such a look-up to arrive after it.
	arrivalTime = 20 * time.Millisecond
	// answerTime is kept free before a caller's deadline.
	answerTime = 250 * time.Millisecond
)

// arrivalCounts counts the look-ups that this process is deciding, by a hash of their sessions.
type arrivalCounts [1024]atomic.Int32

var arrivalSeed = maphash.MakeSeed()

func (c *Call) arrivals() *atomic.Int32 {
	session := [2]string{c.Request.GetPrincipal().GetId(), c.Request.GetSession()}
	return &c.gate.arrivals[maphash.Comparable(arrivalSeed, session)%uint64(len(c.gate.arrivals))]
}

// arrive lets others wait for the call before it has passed.
func (c *Call) arrive() {
	if !c.hasArrived && len(c.tool.Remembers) > 0 && c.mayWait() {
		c.hasArrived = true
		c.arrivals().Add(1)
	}
}

func (c *Call) leave() {
	if c.hasArrived {
		c.hasArrived = false
		c.arrivals().Add(-1)
	}
}

func (c *Call) mayWait() bool {
	return c.gate.Policy.Memory.Wait > 0 && !c.Request.GetNoWait() && c.gate.enforces() && c.env.HasNeighbours()
}

// awaitPrerequisites judges a call again while it does not pass, and a result that its rules would read may be on its way.
func (c *Call) awaitPrerequisites(ctx context.Context) {
	if c.judged.effect == engine.Allow || c.memory.Stamps == nil || isText(c.Request) || !c.mayWait() {
		return
	}
	began := time.Now()
	last := began.Add(c.gate.Policy.Memory.Wait)
	if deadline, ok := ctx.Deadline(); ok && deadline.Add(-answerTime).Before(last) {
		last = deadline.Add(-answerTime)
	}
	for pause := time.Millisecond; c.judged.effect != engine.Allow && time.Now().Before(last); pause = min(2*pause, 25*time.Millisecond) {
		names, isMissing := c.memory.Asked(func(name string) bool { return mayRemember(c.gate.resultNames, name) })
		if names == nil {
			return
		}
		c.leave()
		isComing, hasChanged, err := c.lookForResults(ctx, names)
		switch {
		case err != nil: // it stays as it was judged
			return
		case hasChanged:
			c.commitDelay = time.Since(c.now)
			c.judge(ctx)
		case !isComing && (!isMissing || time.Since(began) > arrivalTime):
			return
		}
		if c.judged.effect != engine.Allow && !sleep(ctx, pause) {
			return
		}
	}
}

func mayRemember(remembered []string, name string) bool {
	return slices.Contains(remembered, name) || slices.Contains(remembered, analysis.Any) && !strings.HasPrefix(name, engine.OwnPrefix)
}

// lookForResults follows the way of a look-up, so that it misses none: one that is no longer
// arriving is running, and one that is no longer running has been remembered.
func (c *Call) lookForResults(ctx context.Context, names []string) (isComing, hasChanged bool, err error) {
	store, err := c.gate.State.Store()
	if err != nil {
		return false, false, err
	}
	isComing = c.arrivals().Load() > 0
	running, errRunning := store.Running(ctx, c.Owner())
	isComing = isComing || slices.ContainsFunc(names, func(name string) bool { return mayRemember(running, name) })
	now, errRead := store.Reader().Read(ctx, c.Owner(), state.Query{})
	return isComing, now.Stamps != *c.memory.Stamps, errors.Join(errRunning, errRead)
}

func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// endCall closes the call that a result is of, once that has been remembered or withheld.
func (c *Call) endCall(ctx context.Context) {
	t := &c.text
	if !c.gate.tracksCalls || t.outcome == "" {
		return
	}
	end := state.End{ID: c.Request.GetResultOf(), Failed: t.outcome == shape.Failed}
	if end.ID == "" {
		end.Session = c.Owner().Keys[state.Session]
		end.Digest = digestOf(c.Request, t.toolName, string(t.args.AppendSorted(nil)))
	}
	if end.Failed {
		c.failed = &end
	}
	if err := c.env.End(ctx, c, end); err != nil && ctx.Err() == nil {
		c.gate.Log.Warn("a call stays open, and has given nothing back", "decision", c.decision.Id, "cause", err)
	}
}
