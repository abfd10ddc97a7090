package pep_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestContextReachesEveryGate(t *testing.T) {
	for name, test := range map[string]struct {
		value any
		want  []string // nil if all is refused
	}{
		"a map":       {map[string]any{"org": json.Number("9007199254740993")}, slices.Repeat([]string{`{"org":9007199254740993}`}, 5)},
		"none":        {map[string]any(nil), make([]string, 5)},
		"unencodable": {map[string]any{"org": func() {}}, nil},
		"no object":   {"acme", nil},
	} {
		var got []string
		point := &pdptest.Recorder{Before: func(r *pb.DecideRequest) { got = append(got, r.ContextJson) }}
		g := pep.New(point, pep.WithLogger(slog.New(slog.DiscardHandler)), pep.WithContext(func(context.Context) any { return test.value }))
		ctx, call, message := t.Context(), pep.Call{Tool: "pay"}, pep.Message{Text: "hi"}
		for _, d := range []pep.Decision{
			g.Check(ctx, call), g.Request(ctx, call), g.CheckInput(ctx, message), g.CheckOutput(ctx, message), g.CheckResult(ctx, pep.Result{JSON: []byte("{}")}),
		} {
			if d.Allowed != (test.want != nil) {
				t.Errorf("%s: got %+v", name, d)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the requests had %q", name, got)
		}
	}
}
