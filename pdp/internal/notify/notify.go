// Package notify tells people of the calls that wait for them, and of chosen denials.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/actions"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/policy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Channel delivers one notice. Its context ends when the notice is of no more use.
type Channel func(context.Context, *pb.Notice) error

const (
	// maxSending bounds the notices on their way through one channel.
	maxSending = 256
	// alertTime is how long a denial is tried for.
	alertTime = time.Minute
	// closeTime is how long notices may still take at the end.
	closeTime = 2 * time.Second
)

type destination struct {
	name  string
	send  Channel
	slots chan struct{}
}

// A Sender sends notices off the path of their calls, under any revision of a policy.
// It is safe for concurrent use.
type Sender struct {
	recorder *actions.Recorder
	log      *slog.Logger
	own      []destination

	ctx     context.Context
	stop    context.CancelFunc
	sending sync.WaitGroup
	mu      sync.Mutex
	alerts  *rate.Limiter
	allowed policy.Rate // by that
	skipped int32
	closed  bool
}

// NewSender returns one with a program's own channels.
func NewSender(own []Channel, recorder *actions.Recorder, log *slog.Logger) *Sender {
	c := &Sender{recorder: recorder, log: log}
	for i, send := range own {
		c.own = append(c.own, destination{fmt.Sprint("channel ", i+1), send, make(chan struct{}, maxSending)})
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	return c
}

// A Notifier is a Sender with the settings of one revision.
type Notifier struct {
	*Sender
	settings     policy.Notify
	destinations []destination
}

// Notifier adds the channels that some settings name.
func (c *Sender) Notifier(settings policy.Notify) (*Notifier, error) {
	n := &Notifier{c, settings, slices.Clip(c.own)}
	for _, name := range settings.Channels {
		send, err := builtIn(name, c.recorder)
		if err != nil {
			return nil, fmt.Errorf("the channel %s: %w", name, err)
		}
		n.destinations = append(n.destinations, destination{name, send, make(chan struct{}, maxSending)})
	}
	return n, nil
}

// Asked announces a new approval.
func (n *Notifier) Asked(a *pb.Approval) {
	n.start(func() *pb.Notice {
		return &pb.Notice{Approval: proto.CloneOf(a), Link: strings.ReplaceAll(n.settings.Link, "{id}", a.Id)}
	})
}

// Wants reports whether a denial under some rules is one to alert on.
func (n *Notifier) Wants(rules []string) bool { return slices.ContainsFunc(rules, n.settings.AlertsOn) }

// Denied alerts on a denial, if the rate allows.
func (n *Notifier) Denied(r *pb.AuditRecord, masks *sensitive.Scanner) {
	n.mu.Lock()
	if most := n.settings.Alerts; most != n.allowed {
		n.allowed, n.alerts = most, rate.NewLimiter(rate.Every(most.Window/time.Duration(most.Count)), int(most.Count))
	}
	skipped, allowed := n.skipped, n.alerts.Allow()
	n.skipped++
	if allowed {
		n.skipped = 0
	}
	n.mu.Unlock()
	if allowed {
		n.start(func() *pb.Notice {
			return &pb.Notice{Denial: proto.CloneOf(audit.Redacted(r, masks)), Skipped: skipped}
		})
	}
}

// start gives each channel a notice of its own.
func (n *Notifier) start(notice func() *pb.Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, o := range n.destinations {
		if n.closed {
			return
		}
		select {
		case o.slots <- struct{}{}:
			n.sending.Go(func() {
				n.deliver(o, notice())
				<-o.slots
			})
		default:
			n.log.Warn("a notice was dropped", "channel", o.name, "because", "too many are on their way")
		}
	}
}

var errSettled = errors.New("the approval is no longer pending")

func (n *Notifier) deliver(o destination, notice *pb.Notice) {
	defer func() {
		if cause := recover(); cause != nil {
			n.log.Error("panic in a channel", "channel", o.name, "cause", cause)
		}
	}()
	ctx, cancel := context.WithCancelCause(n.ctx)
	defer cancel(nil)
	if id := notice.GetApproval().GetId(); id == "" {
		defer time.AfterFunc(alertTime, func() { cancel(nil) }).Stop()
	} else {
		go func() {
			if a, err := n.recorder.State.Await(ctx, id); err == nil && a.State == pb.ApprovalTimeout {
				cancel(nil)
			} else if err == nil {
				cancel(errSettled)
			}
		}()
	}
	if err := o.send(ctx, notice); err != nil && !errors.Is(context.Cause(ctx), errSettled) {
		n.log.Warn("a notice was not delivered", "channel", o.name, "because", err)
	}
}

// Close gives the notices on their way a short time, and then ends them.
func (c *Sender) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	defer c.stop()
	defer time.AfterFunc(closeTime, c.stop).Stop()
	c.sending.Wait()
}
