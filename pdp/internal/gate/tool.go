package gate

import (
	"context"
	"fmt"

	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A toolCall is the subject of the tool gate: a use of a tool, a resource or a prompt, or a request for a tool.
type toolCall struct {
	*Call
	catalog.Status
	configured *catalog.Tool // before any switch

	cwd, project string
	args         value.Value
	digestOnce   *state.Key
	gathered     facts.Gathered
	isChanged    bool // by an obligation
}

func isToolRequest(request *pb.DecideRequest) bool { return request.GetKind() == pb.KindEnable }

// isSwitchedOff is false of a request to switch the tool on.
func (c *toolCall) isSwitchedOff() bool { return c.DisabledBy != "" && !isToolRequest(c.Request) }

// isHeld reports whether the tool's changed definition waits for a person.
func (c *toolCall) isHeld() bool { return c.Changed && c.gate.Policy.HoldChanges }

func (c *toolCall) gatherFacts(ctx context.Context) (err error) {
	r := c.Request
	if err := c.findTool(); err != nil {
		return err
	}
	c.arrive()
	if c.Kind == pb.KindTool {
		c.Status, err = c.env.ToolStatus(ctx, c.Call, c.configured)
	}
	if err != nil {
		return stateError{err}
	}
	if c.isSwitchedOff() || c.isHeld() {
		c.gathered.Risk = c.Risk
		return nil
	}
	if c.args, err = readArgs(c.arena, r); err != nil {
		return err
	}
	if isToolRequest(r) {
		c.gathered.Risk = c.Risk
		return nil
	}
	return c.gather(c.args)
}

// gather makes some arguments the call's.
func (c *toolCall) gather(args value.Value) error {
	scene, err := c.scene()
	if err != nil {
		return err
	}
	c.args = args
	c.gathered = c.Facts.Gather(args, scene)
	return nil
}

func (c *toolCall) needs() needs {
	needs := c.gate.needsAt(c.Stage, c.Recalls)
	needs.labels = needs.labels || c.gate.Policy.Outbound != pb.EffectAllow
	return needs
}

func (c *toolCall) content() string { return string(c.args.AppendSorted(nil)) }

func (c *toolCall) findTool() error {
	if err := checkToolRequest(c.Request); err != nil {
		return err
	}
	t, err := c.gate.Catalog.Target(c.Request)
	if err != nil {
		return err
	}
	if t.HasRival() {
		args, _ := readArgs(c.arena, c.Request) // they are refused later
		if t.FitsRival(args) {
			t = t.Rival()
		}
	}
	c.configured = t
	c.Tool = t
	return nil
}

func (c *toolCall) scene() (s facts.Scene, err error) {
	r, working := c.Request, c.gate.Disk.Cwd
	s = facts.Scene{Cwd: working, HostDirs: r.GetHostDirs(), Now: c.now, Arena: c.arena, Masks: c.masks().Output}
	s.Disk, s.Home = c.env.Disk(c.Call)
	if r.GetCwd() != "" {
		if s.Cwd, err = disk.Absolute(r.GetCwd(), working, s.Home); err != nil {
			return s, fmt.Errorf("cwd: %w", err)
		}
	}
	s.Project = s.Cwd
	if r.GetProject() != "" {
		if s.Project, err = disk.Absolute(r.GetProject(), working, s.Home); err != nil {
			return s, fmt.Errorf("project: %w", err)
		}
		c.project = s.Project
	}
	c.cwd = s.Cwd
	return s, nil
}

func (c *toolCall) evaluate(ctx context.Context) error {
	switch {
	case c.isSwitchedOff():
		c.ruling = toolDisabled(c.DisabledBy)
	case c.isHeld():
		c.ruling = toolChanged()
	case isToolRequest(c.Request):
		c.ruling = toolRequest(c.Status, c.gate.Catalog.Requestable(c.configured, c.Status))
	default:
		if err := c.undoObligations(); err != nil {
			return err
		}
		return c.evaluateWithSetArgs(ctx)
	}
	return nil
}

// undoObligations is for a call that is judged again.
func (c *toolCall) undoObligations() error {
	if !c.isChanged {
		return nil
	}
	c.isChanged = false
	args, err := readArgs(c.arena, c.Request)
	if err != nil {
		return err
	}
	return c.gather(args)
}

// change must come before an obligation changes the arguments.
func (c *toolCall) change() {
	if c.gate.UsesMemory || c.gate.keepsRecent || c.gate.tracksCalls {
		c.digest()
	}
	c.isChanged = true
}

func (c *toolCall) meetObligations() {
	maxRows, excludesForbidden, err := c.readObligations()
	if err != nil {
		c.ruling = badObligation(err)
		return
	}
	if maxRows > 0 || excludesForbidden {
		c.change()
	}
	if maxRows > 0 {
		if err := c.gathered.LimitRows(maxRows); err != nil {
			c.ruling = rowsNotCapped(maxRows, err)
			return
		}
	}
	if excludesForbidden {
		c.gathered.ExcludeForbidden(c.args)
	}
	// An enforcement point that cannot apply a rewrite has said how strict to be instead.
	if effect := onRewrite[c.Request.GetOnRewrite()]; c.gathered.Restricted && effect > c.ruling.effect {
		c.ruling = needsRewrite(effect)
	}
}

var onRewrite = map[string]engine.Effect{"": engine.Allow, pb.EffectAsk: engine.Ask, pb.EffectDeny: engine.Deny}

// readObligations returns 0 for no limit on rows.
func (c *toolCall) readObligations() (maxRows int64, excludesForbidden bool, err error) {
	for _, obligation := range c.verdict.Obligations {
		switch kind, rows := obligation.Field("type"), obligation.Field("max_rows"); {
		case kind.Is(engine.LimitRows) && rows.Kind() == value.KindInt && rows.Int() > 0 && c.Dialect != "":
			if maxRows == 0 || rows.Int() < maxRows {
				maxRows = rows.Int()
			}
		case kind.Is(engine.ExcludeForbidden):
			excludesForbidden = true
		default:
			return 0, false, fmt.Errorf("the obligation %.200s cannot be met: a tool call takes set_arg, exclude_forbidden, and "+
				"limit_rows with a whole max_rows above 0 if it has an sql argument", obligation.AppendJSON(nil))
		}
	}
	return maxRows, excludesForbidden, nil
}

func (c *toolCall) complete(d *pb.DecideResponse) {
	d.Risk = c.gathered.Risk
	d.WantsArgs = c.Tool != nil && c.gate.wantsArgs(c.Meets)
	switch {
	case d.Effect == pb.EffectDeny:
		d.Hidden = c.Tool != nil && !isToolRequest(c.Request) && (c.isSwitchedOff() || c.isHeld() || c.Hidden() != "")
	case c.gathered.Rewritten && c.Request.GetArgs() != nil:
		d.Args = value.ToStruct(c.args)
	case c.gathered.Rewritten:
		d.ArgsJson = string(c.args.AppendJSON(make([]byte, 0, len(c.Request.GetArgsJson())+len(c.cwd)+16)))
	}
}

// Prepare gathers the facts of a call to a tool, and returns what is left of deciding it: rules and their input.
func (g *Gate) Prepare(ctx context.Context, env Environment, request *pb.DecideRequest) (*engine.Evaluator, value.Value, error) {
	c := g.begin(env, request)
	if isText(request) {
		return nil, value.Value{}, fmt.Errorf("the call is for the %s gate, not the tool gate", request.GetStage())
	}
	if err := c.gatherFacts(ctx); err != nil {
		return nil, value.Value{}, err
	}
	if err := c.readSession(ctx); err != nil {
		return nil, value.Value{}, err
	}
	rules := c.tool.Rules(&c.tool.gathered)
	if err := c.run(ctx, rules, c.verdict); err != nil {
		return nil, value.Value{}, err
	}
	input := c.tool.newInput()
	if state := &input.Values()[input.Find(value.String("state"))]; c.tool.needs().memory {
		*state = state.Clone() // a copy is not partial
	}
	return rules, input, nil
}
