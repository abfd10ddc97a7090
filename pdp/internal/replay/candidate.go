package replay

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/policy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// Past either bound, a call is left out rather than slowed.
	maxWaiting      = 4096
	maxWaitingBytes = 64 << 20
	// closeTime is how long the calls that wait may still take at the end.
	closeTime = 2 * time.Second
)

// A Candidate decides the calls of another policy, after that has. It sees the disk as
// they did, even if their tools have run since.
type Candidate struct {
	judge   *judge
	log     *slog.Logger
	waiting chan witnessed
	bytes   atomic.Int64
	missed  atomic.Int64

	life    context.Context
	end     context.CancelFunc
	closing chan struct{}
	close   func()
	running sync.WaitGroup
}

type witnessed struct {
	*gate.Past
	size int64
}

// NewCandidate takes the options of the policy in force.
func NewCandidate(files *policy.Files, options gate.Options) (*Candidate, error) {
	j, err := newJudge(files, options)
	if err != nil {
		return nil, err
	}
	c := &Candidate{judge: j, log: options.Log, waiting: make(chan witnessed, maxWaiting), closing: make(chan struct{})}
	c.life, c.end = context.WithCancel(context.Background())
	c.close = sync.OnceFunc(func() { close(c.closing) })
	return c, nil
}

// Point returns the candidate's own.
func (c *Candidate) Point() *gate.Point { return c.judge.point }

// Witness is for the options of the policy in force.
func (c *Candidate) Witness(request *pb.DecideRequest, e audit.Entry) {
	size := int64(proto.Size(request))
	if c.bytes.Add(size) <= maxWaitingBytes {
		e.Evidence = new(*e.Evidence) // the audit log reads the original
		select {
		case c.waiting <- witnessed{&gate.Past{Entry: e, Request: proto.CloneOf(request), LookAgain: true}, size}:
			return
		default:
		}
	}
	c.bytes.Add(-size)
	c.missed.Add(1)
}

// Start records differences in the log of the policy in force.
func (c *Candidate) Start(live *gate.Point) {
	c.running.Go(func() {
		for c.life.Err() == nil {
			select {
			case w := <-c.waiting:
				c.compare(w.Past, live)
				c.bytes.Add(-w.size)
			case <-c.closing:
				if len(c.waiting) == 0 {
					return
				}
			}
			if len(c.waiting) == 0 {
				c.reportMissed()
			}
		}
	})
}

func (c *Candidate) reportMissed() {
	if missed := c.missed.Swap(0); missed > 0 {
		c.log.Warn("some calls came too fast to be compared", "calls", missed)
	}
}

func (c *Candidate) compare(p *gate.Past, live *gate.Point) {
	p.Evidence.Disk = p.Evidence.Notes.JSON()
	d, _, err := c.judge.decide(c.life, p, true)
	if err != nil {
		c.log.Warn("limits and labels may be wrong", "because", err)
	}
	if d == nil || c.life.Err() != nil {
		return
	}
	// The candidate is to be enforced, so its own shadow mode does not count.
	before, after := recorded(p.Record), decided(d)
	effect := cmp.Or(after.Shadow, after.Effect)
	if !before.Differs(after) || before.Effect == effect {
		return
	}
	r, would := proto.CloneOf(p.Record), cmp.Or(d.Shadow, d)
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
	c.missed.Add(int64(len(c.waiting)))
	c.reportMissed()
	return c.judge.point.Close()
}
