package replay

import (
	"cmp"
	"container/heap"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// Past either bound, a call is left out rather than slowed.
	maxWaiting      = 4096
	maxWaitingBytes = 64 << 20
	// maxSorted is how many of them are put in the order of their turns at the state.
	maxSorted = 1024
	// overtakeTime is how long a call that met a budget waits for those that used it up, which
	// may be enqueued later. No other call waits, since the disk may have to be asked.
	overtakeTime = 100 * time.Millisecond
	// closeTime is how long the calls that wait may still take at the end.
	closeTime = 2 * time.Second
)

// A Candidate decides the calls of another policy, after that has. It sees the disk as
// they did, even if their tools have run since.
type Candidate struct {
	replayer *replayer
	log      *slog.Logger
	waiting  chan queued
	sorted   queue
	bytes    atomic.Int64
	missed   atomic.Int64

	life    context.Context
	end     context.CancelFunc
	closing chan struct{}
	close   func()
	running sync.WaitGroup
}

// NewCandidate takes the options of the policy in force.
func NewCandidate(files *source.Files, options point.Options) (*Candidate, error) {
	r, err := newReplayer(files, options)
	if err != nil {
		return nil, err
	}
	c := &Candidate{replayer: r, log: options.Log, waiting: make(chan queued, maxWaiting-maxSorted), closing: make(chan struct{})}
	c.life, c.end = context.WithCancel(context.Background())
	c.close = sync.OnceFunc(func() { close(c.closing) })
	return c, nil
}

// Point returns the candidate's own.
func (c *Candidate) Point() *point.Point { return c.replayer.point }

// Enqueue is for [point.Options.OnDecision] of the policy in force.
func (c *Candidate) Enqueue(request *pb.DecideRequest, e audit.Entry) {
	size := int64(proto.Size(request))
	if c.bytes.Add(size) <= maxWaitingBytes {
		e.Evidence = new(*e.Evidence) // the audit log reads the original
		select {
		case c.waiting <- queued{e, moment(e), proto.CloneOf(request), size}:
			return
		default:
		}
	}
	c.bytes.Add(-size)
	c.missed.Add(1)
}

// Start records differences in the log of the policy in force.
func (c *Candidate) Start(live *point.Point) {
	c.running.Go(func() {
		for closing := false; c.life.Err() == nil; {
			for len(c.waiting) > 0 && len(c.sorted) < maxSorted {
				heap.Push(&c.sorted, <-c.waiting)
			}
			var due <-chan time.Time
			if len(c.sorted) == 0 {
				c.reportMissed()
				if closing {
					return
				}
			} else if wait := c.sorted[0].wait(); wait > 0 && !closing && len(c.sorted) < maxSorted {
				due = time.After(wait)
			} else {
				w := heap.Pop(&c.sorted).(queued)
				c.compare(&recordedCall{entry: w.Entry, request: w.request, looksAgain: true}, live)
				c.bytes.Add(-w.size)
				continue
			}
			select {
			case w := <-c.waiting:
				heap.Push(&c.sorted, w)
			case <-due:
			case <-c.closing:
				closing = true
			}
		}
	})
}

func (q queued) wait() time.Duration {
	if q.Record.Effect == pb.EffectAllow || q.Evidence.Commit == 0 {
		return 0
	}
	return time.Until(time.Unix(0, q.moment)) + overtakeTime
}

func (c *Candidate) reportMissed() {
	if missed := c.missed.Swap(0); missed > 0 {
		c.log.Warn("some calls came too fast to be compared", "calls", missed)
	}
}

func (c *Candidate) compare(call *recordedCall, live *point.Point) {
	call.entry.Evidence.Disk = call.entry.Evidence.Notes.JSON()
	d, _, err := c.replayer.decide(c.life, call, true)
	if err != nil {
		c.log.Warn("memory and budgets may be wrong", "because", err)
	}
	if d == nil || c.life.Err() != nil {
		return
	}
	// The candidate is to be enforced, so its own shadow mode does not count.
	before, after := recorded(call.entry.Record), decided(d)
	effect := cmp.Or(after.Shadow, after.Effect)
	if !before.Differs(after) || before.Effect == effect {
		return
	}
	r, would := proto.CloneOf(call.entry.Record), cmp.Or(d.Shadow, d)
	r.Kind, r.Effect, r.Shadow, r.Rules, r.Reason, r.Revision = audit.Difference, before.Effect, effect, slices.Clone(would.Rules), would.Reason, d.Revision
	c.log.Info("the candidate differs", "decision", r.Id, "effect", r.Effect, "candidate", effect, "rule", after.Rule)
	live.Note(r)
}

// Close must come before that of the policy in force.
func (c *Candidate) Close() error {
	c.close()
	defer c.end()
	defer time.AfterFunc(closeTime, c.end).Stop()
	c.running.Wait()
	c.missed.Add(int64(len(c.waiting) + len(c.sorted)))
	c.reportMissed()
	return c.replayer.point.Close()
}
