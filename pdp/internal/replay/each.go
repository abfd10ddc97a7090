package replay

import (
	"context"
	"errors"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Each decides recorded calls again, each by itself and before limits, and hands over what the
// rules saw. The disk answers what a call's evidence cannot. Options must name no state.
func Each(ctx context.Context, files *source.Files, options point.Options, calls []audit.Entry, visit func(call audit.Entry, d *pb.DecideResponse, input []byte)) error {
	p, err := point.Open(files, options)
	if err != nil {
		return err
	}
	for _, call := range calls {
		var input []byte
		past := &recordedCall{entry: call, request: RequestOf(call), isAlone: true, looksAgain: true}
		past.Observe = func(_ *engine.Evaluator, seen, _ value.Value) { input = seen.AppendJSON(nil) }
		d := past.decide(ctx, p.Current())
		if ctx.Err() != nil {
			break
		}
		visit(call, d, input)
	}
	return errors.Join(ctx.Err(), p.Close())
}
