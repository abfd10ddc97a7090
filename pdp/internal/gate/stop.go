package gate

import (
	"context"

	pb "github.com/interlock/interlock/proto/interlock/v1"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/state"
)

// checkStop refuses all that an operator has stopped, but a server's own messages: without those, a client
// would not find its tools again after the stop.
func (c *Call) checkStop(ctx context.Context) (err error) {
	if c.Request.GetKind() == kindMessage && isText(c.Request) {
		return nil
	}
	if c.stop, err = c.env.Stop(ctx, c); err != nil {
		return stateError{err}
	}
	if c.stop != "" {
		return refusal{stopped(c.stop)}
	}
	return nil
}

// Stop implements [Environment].
func (Live) Stop(ctx context.Context, c *Call) (string, error) {
	shared, r := c.gate.State.Shared, c.Request
	if shared == nil {
		return "", nil
	}
	if err := shared.Fresh(ctx, c.now); err != nil || len(shared.Switches().Stops) == 0 {
		return "", err
	}
	find := func() *pb.Stop {
		return state.FindStop(shared.Switches().Stops, state.Subject{Caller: r.GetPrincipal().GetId(), Server: servername.Of(r)}, r.GetSession())
	}
	if find() != nil {
		_ = shared.Refresh(ctx) // it may just have been lifted; if that cannot be seen, it holds
	}
	return describeStop(find()), nil
}

// describeStop is empty for nil.
func describeStop(stop *pb.Stop) string {
	if stop == nil {
		return ""
	}
	text := stop.Operator + " has stopped " + switches.DescribeStop(stop)
	if stop.Comment != "" {
		text += " (" + stop.Comment + ")"
	}
	return wire.UTF8(text + "; `interlock resume` undoes that")
}
