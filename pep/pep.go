// Package pep is Interlock's policy enforcement point. A [Guard] asks a decision
// point about each tool call, input and output, and turns every failure into a
// refusal.
//
// The decision point is either in this process, from pdp.Open, or in another,
// from [Dial]. With the second, a program links neither OPA nor a database.
// Packages mcpgo and proxy put a Guard in front of MCP servers.
package pep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/internal/tracing"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// RuleUnavailable denies a call that the decision point gave no answer on.
const RuleUnavailable = "pdp.unavailable"

// A Decider is a decision point: a *pdp.PDP or a *[Client].
type Decider interface {
	Decide(context.Context, *pb.DecideRequest) (*pb.DecideResponse, error)
	FilterTools(context.Context, *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error)
	WatchTools(ctx context.Context, request *pb.WatchToolsRequest, changed func()) error
	AwaitApproval(context.Context, *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error)
	AnswerPrompt(context.Context, *pb.AnswerPromptRequest) (*pb.AnswerPromptResponse, error)
	ReportOutcome(context.Context, *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error)
}

// A Guard checks the calls to one server. It is safe for concurrent use.
type Guard struct {
	decider      Decider
	server, root string
	origin       string // a digest
	originLabel  string
	looseNames   bool
	principal    func(context.Context) *pb.Principal
	context      func(context.Context) any // nil if there is none
	timeout      time.Duration
	log          *slog.Logger
	secrets      *sensitive.Values

	*shared
}

// shared is what a Guard has in common with those made from it.
type shared struct {
	mu       sync.Mutex
	reported map[[4]string]bool // the hidden tools that the log has named: server, origin, name and reason
	pauses   pauses
}

// An Option configures a Guard.
type Option func(*Guard)

// WithServer names the server, for server/name keys in the settings and for
// input.server.
func WithServer(name string) Option { return func(g *Guard) { g.server = name } }

// WithOrigin tells a server that has no name from others that have none, so that each
// has its own pinned definitions. Give it the server's command line or URL: only a
// digest is kept. It adds to the origin of the Guard that this one is made from.
func WithOrigin(text string) Option {
	return func(g *Guard) { g.origin = fmt.Sprintf("%.16x", sha256.Sum256([]byte(g.origin+text))) }
}

// WithOriginLabel gives the origin a word that operators can read, such as its program's
// name. They know the server as LABEL~HASH, while to the policy it still has no name.
func WithOriginLabel(label string) Option { return func(g *Guard) { g.originLabel = label } }

// WithLooseToolNames is for a host that writes - and . in the names of a server's tools as _.
// The settings for the real names then apply.
func WithLooseToolNames() Option { return func(g *Guard) { g.looseNames = true } }

// WithRoot sets the folder that relative paths start from. The default is this
// process's working directory.
func WithRoot(folder string) Option { return func(g *Guard) { g.root = folder } }

// WithPrincipal says who is calling, given the call's context. Without it, or if
// it returns nil, the caller is anonymous.
func WithPrincipal(principal func(context.Context) *pb.Principal) Option {
	return func(g *Guard) { g.principal = principal }
}

// WithTimeout sets how long to wait for a decision before denying the call. The
// default is three seconds.
func WithTimeout(d time.Duration) Option { return func(g *Guard) { g.timeout = d } }

// WithLogger sets where refusals and hidden tools are reported. The default is
// [slog.Default].
func WithLogger(log *slog.Logger) Option { return func(g *Guard) { g.log = log } }

// New returns a Guard that asks decider. The caller still owns decider.
func New(decider Decider, options ...Option) *Guard {
	g := &Guard{
		decider: decider, timeout: 3 * time.Second, log: slog.Default(), shared: &shared{reported: map[[4]string]bool{}},
		principal: func(context.Context) *pb.Principal { return nil },
	}
	return g.With(options...)
}

// With returns a Guard like g but for the options, such as one for another server.
func (g *Guard) With(options ...Option) *Guard {
	other := *g
	for _, option := range options {
		option(&other)
	}
	other.root, _ = filepath.Abs(other.root) // without a working directory, the PDP's own applies
	return &other
}

// Principal returns who is calling, or nil for an anonymous caller.
func (g *Guard) Principal(ctx context.Context) *pb.Principal { return g.principal(ctx) }

// A Call is one use of a tool, a resource or a prompt. For a tool, only Tool is required.
type Call struct {
	// Kind is KindTool, which is the default, KindResource or KindPrompt.
	Kind Kind
	// Tool is the name of the tool or the prompt. It is empty for a resource.
	Tool string
	// Args is a JSON object, exactly as the caller sent it. For a resource it is
	// {"uri": "…"}, and the [Decision]'s Args hold the URI to forward.
	Args json.RawMessage
	// Schema is the tool's inputSchema.
	Schema json.RawMessage
	// Session names the conversation.
	Session string
	// Root is an absolute folder that replaces the Guard's root for this call.
	Root string
	// Traceparent is the caller's W3C trace context. The default is that of the
	// OpenTelemetry span in the context, if there is one.
	Traceparent string
	// Resumes is the request's requestState, or points to "" if it has only
	// inputResponses. See [Guard.Pause].
	Resumes *string
	// Held, if set, runs beside the wait for a person, to keep the client informed.
	// Its context ends with the wait, and it must then return.
	Held func(context.Context, Hold)

	// The fields below are for a call that an agent's host runs, as with a hook.

	// ID is the host's name for the call, never the agent's. Checks under one ID count once toward a rate limit.
	ID string
	// Project is the folder that allow_cwd allows, if Root moves about in it.
	Project string
	// HostTool says that the tool is built into the host. If it has neither a profile nor
	// an entry, the setting default does not apply to it, and only a rule can object.
	HostTool bool
	// CanAskUser says that the host can put an ask to its own user. See [Decision.AskUser].
	CanAskUser bool
	// OnRewrite is for a host that may run the call as it came. It is the least effect,
	// "ask" or "deny", of a call that passes only with changed arguments.
	OnRewrite string
	// HostDirs are the folders of the host's own plans, memory and saved output, which count as allowed.
	HostDirs []string
	// Sandboxed says that a command is known to run in the host's sandbox.
	Sandboxed bool
	// Passed is for a call that the host's hook has passed already, and so is neither asked about nor counted again.
	// It holds the ApprovedRules and the Revision of the hook's [Decision]. Never take it from an agent.
	Passed *pb.Resumption
}

func (c *Call) request(root string) *pb.DecideRequest {
	request := &pb.DecideRequest{
		Kind: string(c.Kind), Tool: c.Tool, ArgsJson: string(c.Args), InputSchemaJson: valid(string(c.Schema)), Cwd: cmp.Or(c.Root, root), Session: c.Session,
		Id: c.ID, Project: c.Project, HostTool: c.HostTool, CanAskUser: c.CanAskUser, OnRewrite: c.OnRewrite,
		HostDirs: c.HostDirs, Sandboxed: c.Sandboxed, Resumes: c.Passed,
	}
	if c.Traceparent != "" {
		request.Trace = &pb.TraceContext{Traceparent: valid(c.Traceparent)}
	}
	return request
}

// A Decision is what to do with a call, a message or a result. The zero Decision refuses it.
type Decision struct {
	// Allowed says to run the tool with Args, or to pass on Text or Result.
	Allowed bool
	// Args is what was checked, and may differ from the call's own arguments:
	// paths are absolute. It is nil unless the call is allowed.
	Args json.RawMessage
	// Text and Result are what was checked at the input or output gate, with its
	// masks. They are empty unless it is allowed.
	Text   string
	Result json.RawMessage
	// Findings is what those gates found, whatever the effect.
	Findings []*pb.Finding
	// Hidden says to answer as if the tool did not exist.
	Hidden bool
	// Message is what to tell the agent of a refusal.
	Message string
	// Reason is for the operator, and may reveal the policy.
	Reason string
	// Effect is "allow", "deny" or "ask".
	Effect string
	// Rule is the rule that decided, and ID names the decision.
	Rule, ID string
	// Rules is every rule of the winning effect, sorted.
	Rules []string
	// Approval is the ID of the approval that the call waited for or spent, if any.
	Approval string
	// AskUser says of an ask that the call may run if the host's user agrees. See [Call.CanAskUser].
	AskUser bool
	// Rewritten is the JSON of the arguments if the policy has changed them, for an ask too.
	Rewritten string
	// ApprovedRules is what people have answered, or with AskUser what the host's user is to answer.
	ApprovedRules []string
	// Revision names the policy that decided.
	Revision string
	// WantsArgs says that rules read the call's arguments at the output gate. See [Decision.ArgsForResult].
	WantsArgs bool
	// Reported says that a [Result]'s Outcome has been taken. Otherwise give it to [Guard.Report].
	Reported bool

	round round
}

// Check decides a call, and waits if a person must approve it. If the decision
// point fails or is slow, or ctx ends, the call is denied. The effect "ask" means
// that the call must not run yet: nobody can be asked, or the answer is pending.
func (g *Guard) Check(ctx context.Context, call Call) Decision {
	request := g.address(ctx, call.request(g.root))
	var earlier round
	if call.Resumes != nil {
		earlier = g.resume(request, *call.Resumes)
	}
	d, answer := g.decide(ctx, request, call.Held)
	if d.Allowed {
		d.round = round{request, earlier.number + 1, append(earlier.approved, answer.GetApprovedRules()...)}
		d.Args = call.Args
		if d.Rewritten != "" {
			d.Args = json.RawMessage(d.Rewritten)
		}
	}
	return d
}

func (g *Guard) rootOr(own string) string { return cmp.Or(own, g.root) }

// address says whom a request is to and from, and in which trace.
func (g *Guard) address(ctx context.Context, request *pb.DecideRequest) *pb.DecideRequest {
	request.Server, request.Origin, request.OriginLabel = g.server, g.origin, g.originLabel
	request.LooseToolName = g.looseNames
	request.Principal = g.principal(ctx)
	request.Secrets = g.secretsIn(request)
	if request.Trace == nil {
		request.Trace = tracing.Of(ctx)
	}
	return request
}

// decide serves every stage. It leaves it to the caller to say what to forward.
func (g *Guard) decide(ctx context.Context, request *pb.DecideRequest, held func(context.Context, Hold)) (Decision, *pb.DecideResponse) {
	answer := g.ask(ctx, request)
	approval := answer.GetApprovalId()
	if answer.GetEffect() == pb.EffectAsk && approval != "" {
		answer = g.hold(ctx, request, answer, held)
	}
	d := Decision{
		Allowed: answer.GetEffect() == pb.EffectAllow, Hidden: answer.GetHidden(), Message: answer.GetMessage(), Reason: answer.GetReason(),
		Effect: answer.GetEffect(), Rule: answer.GetRule(), ID: answer.GetId(), Findings: answer.GetFindings(),
		Rules: answer.GetRules(), Approval: approval, AskUser: answer.GetAskUser(), Rewritten: answer.GetArgsJson(),
		ApprovedRules: answer.GetApprovedRules(), Revision: answer.GetRevision(), WantsArgs: answer.GetWantsArgs(), Reported: answer.GetReported(),
	}
	if d.Effect == pb.EffectAsk && answer.GetApprovalId() == "" {
		d.Message += " No person can be asked here, so it was refused."
	}
	if !d.Allowed {
		g.report(ctx, "refused a call", request, answer)
	} else if shadow := answer.GetShadow(); shadow != nil && shadow.GetEffect() != pb.EffectAllow {
		g.report(ctx, "shadow mode let a call through", request, shadow)
	} else if shadow.GetText()+shadow.GetResultJson() != "" {
		g.report(ctx, "shadow mode left an output unmasked", request, shadow)
	}
	return d, answer
}

func (g *Guard) ask(ctx context.Context, request *pb.DecideRequest) *pb.DecideResponse {
	var err error
	if request.ContextJson, err = g.contextJSON(ctx); err != nil {
		return wire.Deny(wire.RuleInvalid, err.Error(), "The guard is set up wrongly. Tell the user.")
	}
	if err := checkRequest(request); err != nil {
		return wire.Invalid(err)
	}
	return g.consult(ctx, request, g.timeout, func(ctx context.Context) (*pb.DecideResponse, error) { return g.decider.Decide(ctx, request) })
}

func (g *Guard) report(ctx context.Context, what string, request *pb.DecideRequest, d *pb.DecideResponse) {
	g.log.WarnContext(ctx, what, "stage", cmp.Or(request.GetStage(), "tool"), "tool", logName(request),
		"effect", d.GetEffect(), "rule", d.GetRule(), "reason", d.GetReason(), "decision", d.GetId())
}

func logName(request *pb.DecideRequest) string {
	return fmt.Sprintf("%.128s", wire.Name(request.GetKind(), "", request.GetTool()))
}
