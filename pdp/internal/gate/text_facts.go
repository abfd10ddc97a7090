package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/address"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/shape"
	"github.com/interlock/interlock/pdp/internal/value"
)

// readCall finds out what rules and the state must know of the call that a result is of.
func (c *textCall) readCall() (err error) {
	r, g := c.Request, c.gate
	uses := g.Engine.Uses(c.plan.stage)
	if c.plan.stage != engine.Output || !c.plan.ownRules && !g.tracksCalls && !g.Policy.Memory.Provenance {
		return nil
	}
	var data rawjson.Value
	switch {
	case r.GetOutcome() == "cancelled": // its error is not the tool's, which may have run
	case r.GetFailed():
		c.outcome = shape.Failed
	case c.kind() == kindMessage:
	case c.isResult():
		c.outcome, data = shape.Data(c.kept)
	default:
		c.outcome, data = shape.OK, shape.TextData(c.kept)
	}
	if data != nil && uses.Data {
		if c.data, err = value.ParseJSON(string(data)); err != nil {
			return errUnreadable
		}
	}
	isByDigest := g.tracksCalls && r.GetResultOf() == ""
	if isByDigest || g.wantsArgs(c.plan.meets) {
		c.args, err = readArgs(c.arena, r)
	}
	return err
}

// errUnreadable leaves out the cause, since that quotes keys, which may be sensitive.
var errUnreadable = fmt.Errorf("rules cannot read the result: it has a duplicate key, invalid Unicode, over %d values or over %d levels", value.MaxValues, value.MaxDepth)

// wantsArgs reports whether rules read the arguments beside the result of a tool that meets some prerequisites.
func (g *Gate) wantsArgs(meets string) bool {
	return meets != "" || g.Policy.Memory.Provenance || g.Engine.Uses(engine.Output).Args
}

// findAddresses leaves out those of the call. A result that repeats them is not where they come from.
func (c *textCall) findAddresses() error {
	if !c.gate.Policy.Memory.Provenance {
		return nil
	}
	found := map[string]bool{}
	if _, err := c.scan(noteAddresses(found, true), c.kept, nil); err != nil {
		return err
	}
	own := noteAddresses(found, false)
	own.Text(string(c.args.AppendJSON(nil)))
	maps.DeleteFunc(found, func(_ string, isFound bool) bool { return !isFound })
	c.addresses = value.Strings(slices.Sorted(maps.Keys(found)))
	c.findSecretAddresses(found)
	return nil
}

func noteAddresses(marks map[string]bool, mark bool) sensitive.Scanner {
	return sensitive.Scanner{Inspect: func(text string) []sensitive.Finding {
		for _, a := range address.Find(text) {
			marks[a.Text] = mark
			marks[cmp.Or(a.Host, a.Text)] = mark
		}
		return nil
	}}
}

// findSecretAddresses notes those that hold a part of a secret, such as the password before a host.
// No scanner would know it out of its context, and in lower case.
func (c *textCall) findSecretAddresses(found map[string]bool) {
	if len(found) == 0 {
		return
	}
	redacted := c.masks().Redact(c.kept)
	if redacted == c.kept {
		return
	}
	c.secretAddresses = found
	plain := noteAddresses(c.secretAddresses, false)
	plain.Text(redacted)
}
