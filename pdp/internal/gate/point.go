package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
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
	// State is the place of the state, from [state.Locate]. Without one, it is in memory.
	State string
	// Clock, if set, is the time of a state in memory.
	Clock func() time.Time
	// Private holds files with credentials, which no tool may reach.
	Private []string
	// Beside holds other policies, which no tool may change either.
	Beside   []*source.Files
	Channels []notify.Channel
	// Witness, if set, is shown each decision. It must not wait.
	Witness func(*pb.DecideRequest, audit.Entry)
	// Metrics and Tracer may be nil.
	Metrics *telemetry.Metrics
	Tracer  trace.Tracer
}

// A Point is what outlasts the revisions of a policy: the state, the audit log and the
// channels. It is safe for concurrent use.
type Point struct {
	options   Options
	log       *slog.Logger
	disk      *disk.Disk
	cwd, home string
	sightings sightings
	current   atomic.Pointer[Gate]

	loading sync.Mutex // for options.Private, which each load sets
	private []string   // as it was given

	// shared is nil if the state is in memory, where nobody could answer an approval.
	shared *state.Store
	store  func() (*state.Store, error)
	opened atomic.Pointer[state.Store]
	// These are nil along with shared.
	audit   *audit.Log
	courier *notify.Courier

	life    context.Context // until Close
	end     context.CancelFunc
	running sync.WaitGroup
}

// Open loads the policy at a path, or the embedded one if path is nil.
func Open(path *string, options Options) (*Gate, error) {
	files, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	return OpenFiles(files, options)
}

// OpenFiles returns the first Gate of a new Point.
func OpenFiles(files *source.Files, options Options) (g *Gate, err error) {
	p := &Point{options: options, private: slices.Clip(options.Private), log: options.Log, disk: disk.New()}
	if p.cwd, err = os.Getwd(); err != nil {
		return nil, err
	}
	p.home, _ = os.UserHomeDir() // without one, a path with ~ is denied
	p.life, p.end = context.WithCancel(context.Background())
	if err = p.openState(); err == nil {
		g, err = p.loadGuarding(files)
	}
	if err == nil {
		err = g.connect()
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.Install(g)
	return g, nil
}

// openState leaves a state in memory until a call needs it.
func (p *Point) openState() (err error) {
	p.store = sync.OnceValues(func() (*state.Store, error) {
		store, err := state.OpenAt(p.options.State, p.log, p.options.Clock)
		p.opened.Store(store)
		return store, err
	})
	if p.options.State == "" {
		return nil
	}
	if p.shared, err = p.store(); err == nil {
		p.audit, err = audit.Open(p.options.State, p.log)
	}
	if err != nil {
		return fmt.Errorf("cannot open the state (--state or INTERLOCK_STATE can name another place): %w", err)
	}
	p.courier = notify.NewCourier(p.options.Channels, p.Admin(nil), p.log)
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
			_ = p.Admin(nil).LogActions(p.life) // the state and the log report their own failures
		}
	}
}

// loadGuarding also keeps tools from the token files of the other processes with this state.
func (p *Point) loadGuarding(files *source.Files) (*Gate, error) {
	tokenFiles, err := p.readTokenFiles(p.life)
	if current := p.Current(); err != nil && current != nil { // a policy still reloads while the state is down
		tokenFiles, err = current.tokenFiles, nil
	}
	if err != nil {
		return nil, err
	}
	p.loading.Lock()
	defer p.loading.Unlock()
	p.options.Private = slices.Concat(p.private, tokenFiles)
	g, err := p.load(files)
	if err != nil {
		return nil, err
	}
	g.tokenFiles = tokenFiles
	return g, nil
}

func (p *Point) readTokenFiles(ctx context.Context) ([]string, error) {
	if p.shared == nil {
		return nil, nil
	}
	return p.shared.TokenFiles(ctx)
}

// MissesTokenFile reports whether the Gate must be loaded again, to guard a file that it did not know of.
func (g *Gate) MissesTokenFile(ctx context.Context) bool {
	now, _ := g.readTokenFiles(ctx) // the next look asks again
	return slices.ContainsFunc(now, func(path string) bool { return !slices.Contains(g.tokenFiles, path) })
}

// Current returns the Gate in force. A call must take it once, and keep to it.
func (p *Point) Current() *Gate { return p.current.Load() }

// Next returns a Gate for other files, with the rules compiled for the tools that are in use.
func (p *Point) Next(files *source.Files) (*Gate, error) {
	g, err := p.loadGuarding(files)
	if err != nil {
		return nil, err
	}
	g.warm(p.Current())
	return g, g.connect()
}

// Install puts a Gate in force.
func (p *Point) Install(g *Gate) {
	if p.audit != nil {
		p.audit.Retain(audit.Retention{MaxAge: g.policy.Audit.MaxAge, MaxRecords: g.policy.Audit.MaxRecords})
	}
	if old := p.current.Swap(g); old != nil {
		close(old.replaced)
	}
	if g.policy.Shadow {
		p.log.Warn("the policy is in shadow mode: it blocks nothing")
	} else if len(g.policy.ShadowRules) > 0 {
		p.log.Warn("some rules are in shadow mode: they block nothing", "rules", g.policy.ShadowRules)
	}
}

// Shared returns the state that other processes see too, or nil if it is in memory.
func (p *Point) Shared() *state.Store { return p.shared }

// Admin returns the admin API of the state, or nil if that is in memory.
func (p *Point) Admin(operator func(context.Context) (admin.Operator, error)) *admin.Service {
	if p.shared == nil {
		return nil
	}
	return &admin.Service{State: p.shared, Audit: p.audit, Log: p.log, Operator: operator}
}

// Note records an event that is no decision, if there is an audit log.
func (p *Point) Note(r *pb.AuditRecord) {
	if r.Kind == audit.Policy {
		p.options.Metrics.PolicyEvent(r.Action)
	}
	if r.Time == nil {
		r.Time, r.Id = timestamppb.Now(), wire.NewID(time.Now())
	}
	if p.audit == nil {
		return
	}
	if err := p.audit.Add(p.life, audit.Entry{Record: r, Masks: p.Current().masksFor(nil).recorded}, false); err != nil {
		p.log.Warn("an event is not on record", "kind", r.Kind, "cause", err)
	}
}

// WatchTools calls changed at once, and whenever FilterTools may answer differently.
func (p *Point) WatchTools(ctx context.Context, changed func() error) error {
	var switched <-chan struct{}
	if p.shared != nil {
		var stop func()
		switched, stop = p.shared.SwitchSignals()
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

// Close writes what the audit log has queued, and releases the state.
func (p *Point) Close() (err error) {
	p.end()
	p.running.Wait()
	store := p.opened.Swap(nil)
	if store == nil {
		return nil
	}
	if p.courier != nil {
		p.courier.Close()
	}
	if p.audit != nil {
		err = p.audit.Close()
	}
	return errors.Join(err, store.Close())
}
