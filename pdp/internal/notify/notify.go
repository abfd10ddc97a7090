// Package notify tells people of the calls that wait for them, and of chosen denials.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/admin"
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

type outlet struct {
	name  string
	send  Channel
	slots chan struct{}
}

// A Notifier sends notices off the path of their calls. It is safe for concurrent use.
type Notifier struct {
	settings policy.Notify
	admin    *admin.Service
	masks    *sensitive.Scanner
	log      *slog.Logger
	outlets  []outlet
	alerts   *rate.Limiter

	ctx     context.Context
	stop    context.CancelFunc
	sending sync.WaitGroup
	mu      sync.Mutex
	skipped int32
	closed  bool
}

// New returns a Notifier for the channels that the settings name, and for own ones.
func New(settings policy.Notify, own []Channel, service *admin.Service, masks *sensitive.Scanner, log *slog.Logger) (*Notifier, error) {
	n := &Notifier{settings: settings, admin: service, masks: masks, log: log}
	n.alerts = rate.NewLimiter(rate.Every(settings.Alerts.Window/time.Duration(settings.Alerts.Count)), int(settings.Alerts.Count))
	for i, send := range own {
		n.outlets = append(n.outlets, outlet{fmt.Sprint("channel ", i+1), send, make(chan struct{}, maxSending)})
	}
	for _, name := range settings.Channels {
		send, err := builtIn(name, service)
		if err != nil {
			return nil, fmt.Errorf("the channel %s: %w", name, err)
		}
		n.outlets = append(n.outlets, outlet{name, send, make(chan struct{}, maxSending)})
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	return n, nil
}

// Asked announces a new approval.
func (n *Notifier) Asked(a *pb.Approval) {
	n.start(func() *pb.Notice {
		return &pb.Notice{Approval: proto.CloneOf(a), Link: strings.ReplaceAll(n.settings.Link, "{id}", a.Id)}
	})
}

// Wants reports whether a denial under some rules is one to alert on.
func (n *Notifier) Wants(rules []string) bool {
	return slices.ContainsFunc(n.settings.Denials, func(glob string) bool {
		return slices.ContainsFunc(rules, func(rule string) bool {
			matches, _ := path.Match(glob, rule) // the glob has been checked
			return matches
		})
	})
}

// Denied alerts on a denial, if the rate allows.
func (n *Notifier) Denied(r *pb.AuditRecord) {
	n.mu.Lock()
	skipped, allowed := n.skipped, n.alerts.Allow()
	if n.skipped++; allowed {
		n.skipped = 0
	}
	n.mu.Unlock()
	if allowed {
		n.start(func() *pb.Notice {
			return &pb.Notice{Denial: proto.CloneOf(audit.Redacted(r, n.masks)), Skipped: skipped}
		})
	}
}

// start gives each channel a notice of its own.
func (n *Notifier) start(notice func() *pb.Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, o := range n.outlets {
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

func (n *Notifier) deliver(o outlet, notice *pb.Notice) {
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
			if a, err := n.admin.State.Await(ctx, id); err == nil && a.State == pb.ApprovalTimeout {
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
func (n *Notifier) Close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	defer n.stop()
	defer time.AfterFunc(closeTime, n.stop).Stop()
	n.sending.Wait()
}
