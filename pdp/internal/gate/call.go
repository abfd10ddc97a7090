package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Call is a request with its facts gathered. All that is left is pure.
type Call struct {
	// Input is what rules see as input.
	Input value.Value

	own      *tool // as the policy has it
	tool     *tool // as the switches leave it
	withheld bool  // the tool has changed; nothing else is gathered
	cwd      string
	labels   []string
	args     value.Value
	gathered facts.Gathered
}

// Evaluate runs the engine on the call.
func (c *Call) Evaluate(out *engine.Verdict) {
	if c.gathered.Unusual {
		c.tool.unusual().Evaluate(c.Input, out)
	} else {
		c.tool.evaluator().Evaluate(c.Input, out)
	}
}

var (
	inputShape     = value.NewShape("tool", "args", "facts", "principal", "settings", "state", "now", "cwd", "stage", "kind", "server", "session")
	principalShape = value.NewShape("roles", "scopes", "id")
	anonymous      = principalShape.Object(value.Array(), value.Array())
	stateShape     = value.NewShape("labels")
	noState        = stateShape.Object(value.Array())
)

// Prepare reads a request and gathers its facts. After an error, the Call holds
// at most its tool.
func (g *Gate) Prepare(ctx context.Context, request *pb.DecideRequest, now time.Time) (Call, error) {
	if err := checkStage(request); err != nil {
		return Call{}, err
	}
	own, err := g.target(request)
	if err != nil {
		return Call{}, err
	}
	t, errSwitch := g.switched(ctx, own, request.GetServer(), request.GetPrincipal().GetId(), now)
	labels, errLabels := g.labelsOf(ctx, request)
	withheld, errPin := g.withholds(ctx, t, pinKey(request, request.GetTool()))
	if err := errors.Join(errSwitch, errLabels, errPin); err != nil {
		return Call{tool: t}, stateError{err}
	}
	if withheld {
		return Call{own: own, tool: t, withheld: true, gathered: facts.Gathered{Risk: t.Risk}}, nil
	}
	args, err := readArgs(request)
	if err != nil {
		return Call{tool: t}, err
	}
	if request.GetKind() == pb.KindEnable {
		return Call{own: own, tool: t, args: args, gathered: facts.Gathered{Risk: t.Risk}}, nil
	}
	cwd := g.cwd
	if request.GetCwd() != "" {
		if cwd, err = disk.Absolute(request.GetCwd(), g.cwd, g.env.Home); err != nil {
			return Call{tool: t}, fmt.Errorf("cwd: %w", err)
		}
	}
	project := cwd
	if request.GetProject() != "" {
		if project, err = disk.Absolute(request.GetProject(), g.cwd, g.env.Home); err != nil {
			return Call{tool: t}, fmt.Errorf("project: %w", err)
		}
	}
	principal := principalOf(request)
	gathered := t.facts.Gather(args, cwd, project, now)
	return Call{
		Input: inputShape.Object(value.StringIfAny(t.Name), args, gathered.Facts, principal, t.Settings, stateOf(labels),
			value.Int(now.UnixNano()), value.String(cwd), value.String("tool"), value.String(t.kind),
			value.StringIfAny(request.GetServer()), value.StringIfAny(request.GetSession())),
		own: own, tool: t, cwd: cwd, labels: labels, args: args, gathered: gathered,
	}, nil
}

func stateOf(labels []string) value.Value {
	if len(labels) == 0 {
		return noState
	}
	return stateShape.Object(value.Strings(labels))
}

func principalOf(request *pb.DecideRequest) value.Value {
	p := request.GetPrincipal()
	if p == nil {
		return anonymous
	}
	return principalShape.Object(value.Strings(p.GetRoles()), value.Strings(p.GetScopes()), value.StringIfAny(p.GetId()))
}

func checkStage(request *pb.DecideRequest) error {
	switch stage := request.GetStage(); stage {
	case "", "tool":
	case "input", "output":
		return fmt.Errorf("the call is for the %s gate, not the tool gate", stage)
	default:
		return fmt.Errorf("the stage must be tool, input or output, not %.40q", stage)
	}
	switch kind := request.GetKind(); kind {
	case "", pb.KindTool, pb.KindEnable, pb.KindResource, pb.KindPrompt:
	default:
		return fmt.Errorf("the kind must be tool, enable, resource or prompt, not %.40q", kind)
	}
	return checkOnRewrite(request)
}

func readArgs(request *pb.DecideRequest) (args value.Value, err error) {
	switch text := request.GetArgsJson(); {
	case request.GetArgs() != nil && text != "":
		return args, errors.New("args and args_json are both set")
	case len(text) > pb.MaxMessageSize:
		return args, fmt.Errorf("the arguments are larger than %d MiB", pb.MaxMessageSize>>20)
	case text == "":
		args, err = fromStruct(request.GetArgs())
	default:
		args, err = value.ParseJSON(text)
	}
	switch {
	case err != nil:
		return args, fmt.Errorf("the arguments cannot be read: %w", err)
	case args.Kind() == value.KindNull:
		return value.New(value.KindObject), nil
	case args.Kind() != value.KindObject:
		return args, errors.New("the arguments must be an object")
	}
	return args, nil
}
