// Package pdp is Interlock's policy decision point. It loads a policy and
// answers allow, deny or ask for each call, in this process or over gRPC.
//
// To guard tools with it, give a [PDP] to package pep.
package pdp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/tracing"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/server"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/telemetry"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A PDP decides calls. It is safe for concurrent use.
type PDP struct {
	point     *point.Point
	service   server.Service
	config    config
	candidate *replay.Candidate  // nil without one
	metrics   *telemetry.Metrics // likewise

	sources []*policySource
	life    context.Context // until Close
	end     context.CancelFunc
	running sync.WaitGroup

	serving context.Context // until Drain
	drain   context.CancelFunc
}

// Engine names a way to evaluate rules. Both give the same decisions.
type Engine string

const (
	// EngineCompiled runs rules as compiled Go. It is the default.
	EngineCompiled Engine = "compiled"
	// EngineOPA runs them as OPA prepared queries.
	EngineOPA Engine = "opa"
)

type config struct {
	engine Engine
	budget time.Duration
	log    *slog.Logger
	disk   *disk.Disk // nil for this process's folders

	channels         []notify.Channel
	state, tokenFile string
	private          []string
	memory           bool

	fixed     bool
	candidate *string
	keyFile   *string
	interval  time.Duration

	registerer prometheus.Registerer
	tracing    trace.TracerProvider
}

// An Option configures a PDP.
type Option func(*config)

// WithEngine chooses how rules are evaluated.
func WithEngine(e Engine) Option { return func(c *config) { c.engine = e } }

// WithBudget sets how long rules may run on one call before it is denied. The
// default is one second.
func WithBudget(d time.Duration) Option { return func(c *config) { c.budget = d } }

// WithLogger sets where faults in the policy are reported. The default is
// [slog.Default].
func WithLogger(log *slog.Logger) Option { return func(c *config) { c.log = log } }

// WithFolders sets the working folder of calls that name none, and the home folder that ~ stands
// for in calls and settings. Both must be absolute. The defaults are those of the process, which
// still hold for the paths of the policy and the state.
func WithFolders(working, home string) Option {
	return func(c *config) { c.disk = disk.At(filepath.Clean(working), filepath.Clean(home)) }
}

// Open loads a policy from a settings file, a Rego file, a folder or an OPA
// bundle. If it is missing, empty or broken, the error names the file, the line and the
// cause. Later changes to it take effect by themselves, unless they are broken.
//
// The policy may also be a bundle's URL, which gets $INTERLOCK_BUNDLE_TOKEN as a bearer
// token. If the server fails, the last good copy in the state folder stands in.
func Open(policy string, options ...Option) (*PDP, error) { return open(&policy, options) }

// OpenDefault loads the embedded policy, which suits a first try.
func OpenDefault(options ...Option) (*PDP, error) { return open(nil, options) }

func newConfig(options []Option) (config, point.Options, error) {
	c := config{engine: EngineCompiled, log: slog.Default(), interval: DefaultPollInterval}
	for _, option := range options {
		option(&c)
	}
	mode, known := map[Engine]engine.Mode{EngineCompiled: engine.Compiled, EngineOPA: engine.Reference}[c.engine]
	if !known {
		return c, point.Options{}, fmt.Errorf("the engine must be %s or %s, not %q", EngineCompiled, EngineOPA, c.engine)
	}
	if c.disk != nil && (!filepath.IsAbs(c.disk.Cwd) || !filepath.IsAbs(c.disk.Home)) {
		return c, point.Options{}, fmt.Errorf("the working and home folders must be absolute, not %q and %q", c.disk.Cwd, c.disk.Home)
	}
	location, err := c.stateLocation()
	return c, point.Options{
		Mode: mode, Budget: c.budget, Log: c.log, Disk: c.disk, State: location, Private: append(c.private, c.tokenFile), Channels: c.channels,
	}, err
}

func open(path *string, options []Option) (_ *PDP, err error) {
	c, settings, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	keys, err := c.readKeys()
	if err != nil {
		return nil, err
	}
	p := &PDP{config: c}
	p.life, p.end = context.WithCancel(context.Background())
	p.serving, p.drain = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	live, err := p.read(path, keys, settings)
	if err != nil {
		return nil, err
	}
	if c.candidate != nil {
		if err := p.openCandidate(live.choices[0], keys, &settings); err != nil {
			return nil, fmt.Errorf("the candidate: %w", err)
		}
	}
	if c.registerer != nil {
		if p.metrics, err = telemetry.NewMetrics(c.registerer); err != nil {
			return nil, err
		}
	}
	settings.Metrics, settings.Tracer = p.metrics, tracing.Tracer(c.tracing) // the candidate has neither
	err = live.load(p.life, settings.State, func(files *source.Files) (*point.Point, error) {
		return point.Open(files, settings)
	})
	if err != nil {
		return nil, err
	}
	p.point, p.service = live.point, server.Service{Point: live.point}
	if p.candidate != nil {
		p.candidate.Start(p.point)
	}
	if err := p.keep(live, settings.Private); err != nil {
		return nil, err
	}
	if err := guardTokenFile(p.life, p.point.Shared(), c.tokenFile); err != nil {
		return nil, err
	}
	if p.metrics != nil {
		if err := p.metrics.Register(p.gauges()...); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Revision names the policy in force by its content.
func (p *PDP) Revision() string { return p.point.Current().ID() }

// Decide judges one call. A malformed call or a failing rule gets a deny; the
// only error is that of a context that has ended.
func (p *PDP) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return p.point.Current().Serve(ctx, request), nil
}

// FilterTools says which of a server's tools to show to an agent.
func (p *PDP) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return p.service.FilterTools(ctx, request)
}

// Close writes what the audit log has queued, and releases the state. It must not be used afterwards.
func (p *PDP) Close() (err error) {
	p.metrics.Close()
	p.end()
	p.running.Wait()
	if p.candidate != nil {
		err = p.candidate.Close()
	}
	if p.point != nil {
		err = errors.Join(err, p.point.Close())
	}
	return err
}
