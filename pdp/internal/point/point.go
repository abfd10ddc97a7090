// Package point is a decision point's lifetime: it opens the state, the audit log and the
// channels, loads revisions of a policy, and puts one in force.
package point

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/actions"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/telemetry"
	"github.com/interlock/interlock/pdp/internal/tick"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options configures a Point.
type Options struct {
	Mode   engine.Mode
	Budget time.Duration
	Log    *slog.Logger
	// Disk is the file system with the working and home folders. The default is that of this process.
	Disk *disk.Disk
	// State is the folder or URL of the state, from [state.Locate]. Without one, it is in memory.
	State string
	// Clock, if set, is the time of a state in memory.
	Clock func() time.Time
	// DataState is as in [gate.Services].
	DataState func() *state.Store
	// Private holds files with credentials, which no tool may reach.
	Private []string
	// Beside holds other policies, which no tool may change either.
	Beside   []*source.Files
	Channels []notify.Channel
	// OnDecision, if set, is shown each decision. It must not wait.
	OnDecision func(*pb.DecideRequest, audit.Entry)
	// Metrics and Tracer may be nil.
	Metrics *telemetry.Metrics
	Tracer  trace.Tracer
}

// A Point is what outlasts the revisions of a policy. It is safe for concurrent use.
type Point struct {
	*gate.Services
	// Actions is nil if the state is in memory.
	Actions *actions.Recorder

	options     Options
	definitions *catalog.Definitions
	sender      *notify.Sender // nil along with Actions
	current     atomic.Pointer[Revision]

	life    context.Context // until Close
	end     context.CancelFunc
	running sync.WaitGroup
	closing sync.Once
}

// Open puts the first revision of a policy in force.
func Open(files *source.Files, o Options) (*Point, error) {
	p := &Point{options: o, definitions: catalog.NewDefinitions()}
	p.Services = &gate.Services{
		Log: o.Log, Disk: o.Disk, OnDecision: o.OnDecision, Metrics: o.Metrics, Tracer: o.Tracer, DataState: o.DataState,
		InForce: func() *gate.Gate { return p.Current().Gate },
	}
	if p.Disk == nil {
		p.Disk = disk.New()
	}
	if folder := state.Folder(o.State); folder != "" {
		p.Disk.Indexes = filepath.Join(folder, "indexes")
	}
	if p.Disk.Cwd == "" {
		return nil, errors.New("the working folder cannot be found: it may have been removed")
	}
	p.life, p.end = context.WithCancel(context.Background())
	if err := p.openState(); err != nil {
		err = fmt.Errorf("cannot open the state (--state or INTERLOCK_STATE can name another place): %w", err)
		return nil, errors.Join(err, p.Close())
	}
	first, err := p.load(files)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.Install(first)
	return p, nil
}

// OpenPath is Open for the policy at a path, or the embedded one if that is nil.
func OpenPath(path *string, o Options) (*Point, error) {
	files, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	return Open(files, o)
}

func (p *Point) openState() (err error) {
	if p.State, err = state.NewHandle(p.options.State, p.Log, p.options.Clock); err != nil || p.Shared() == nil {
		return err
	}
	if p.Audit, err = audit.Open(p.options.State, p.Log); err != nil {
		return err
	}
	p.Actions = &actions.Recorder{State: p.Shared(), Audit: p.Audit, Log: p.Log}
	p.sender = notify.NewSender(p.options.Channels, p.Actions, p.Log)
	p.running.Go(p.logActions)
	return nil
}

// logActions finishes what a process has left that ended between an action and the log.
func (p *Point) logActions() {
	const interval = 10 * time.Second
	for {
		select {
		case <-p.life.Done():
			return
		case <-time.After(tick.Until(interval)):
			_ = p.Actions.LogActions(p.life) // the state and the log report their own failures
		}
	}
}

// Shared returns the state that other processes see too, or nil if it is in memory.
func (p *Point) Shared() *state.Store { return p.State.Shared }

// Note records an event that is no decision, if there is an audit log.
func (p *Point) Note(r *pb.AuditRecord) {
	if r.Kind == audit.Policy {
		p.Metrics.PolicyEvent(r.Action)
	}
	if r.Time == nil {
		r.Time = timestamppb.Now()
		r.Id = wire.NewID(time.Now())
	}
	if p.Audit == nil {
		return
	}
	if err := p.Audit.Add(p.life, audit.Entry{Record: r, Masks: p.Current().Masker.For(nil).Audit}, false); err != nil {
		p.Log.Warn("an event is not on record", "kind", r.Kind, "cause", err)
	}
}

// clientUser is the approver's name for an answer that came through the client.
const clientUser = "the client's user"

// AnswerPrompt takes the answer of the client's own user, if the approval does.
func (p *Point) AnswerPrompt(ctx context.Context, request *pb.AnswerPromptRequest) error {
	if p.Shared() == nil {
		return state.ErrNoApproval
	}
	switch a, err := p.Shared().Approval(ctx, request.GetApprovalId()); {
	case err != nil:
		return err
	case !a.ClientMayAnswer || a.Caller != request.GetPrincipal().GetId():
		return fmt.Errorf("%w: the policy does not let this client answer", state.ErrNotAllowed)
	}
	_, err := p.Actions.Answer(ctx, state.Answer{ID: request.GetApprovalId(), Operator: clientUser, Approve: request.GetApprove()})
	return err
}

// WatchTools calls changed at once, and whenever FilterTools may answer differently.
func (p *Point) WatchTools(ctx context.Context, changed func() error) error {
	var switched <-chan struct{}
	if p.Shared() != nil {
		var stop func()
		switched, stop = p.Shared().SwitchSignals()
		defer stop()
	}
	for {
		replaced := p.Current().replaced
		if err := changed(); err != nil {
			return err
		}
		select {
		case <-replaced:
		case <-switched:
		case <-p.life.Done():
			return state.ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Close writes what the audit log has queued, and releases the state. Only its first call does anything.
func (p *Point) Close() (err error) {
	p.closing.Do(func() {
		p.end()
		p.running.Wait()
		if p.Actions != nil {
			p.sender.Close()
			err = p.Audit.Close()
		}
		err = errors.Join(err, p.State.Close())
	})
	return err
}
