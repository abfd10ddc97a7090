package adapter_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// sending is an exchange with a server that gives one text. A refusal's text is its rule.
func sending(text string, setArgs error) adapter.Exchange[string] {
	return adapter.Exchange[string]{
		SetArgs: func(json.RawMessage) error { return setArgs },
		Run:     func() (string, error) { return text, nil },
		Decode: func(masked json.RawMessage) (text string, err error) {
			err = json.Unmarshal(masked, &text)
			return text, err
		},
		Refusal: func(d pep.Decision) (string, error) { return d.Rule, nil },
	}
}

func TestACallWithNoKindGetsItsToolsOutputSettings(t *testing.T) {
	guard := pep.New(pdptest.Embedded(t, "output: {mask: []}\ntools: {lookup: {output: {mask: [email]}}}"))
	if got, err := sending("owner@example.com", nil).Serve(t.Context(), guard, pep.Call{Tool: "lookup"}); got != "o****@example.com" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACallThatCannotTakeItsArgumentsEndsInAnError(t *testing.T) {
	p := pdptest.Embedded(t, "tools: {lookup: {}}")
	guard := pep.New(p, pep.WithLogger(slog.New(slog.DiscardHandler)))
	if got, err := sending("ran", errors.New("too large")).Serve(t.Context(), guard, pep.Call{Tool: "lookup"}); got != "call.invalid" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	p.AwaitAllowed("lookup tool.auto error")
}

func TestACancelledCallGivesNothingBack(t *testing.T) {
	p := pdptest.Embedded(t, "tools: {pay: {budget: {limit: 1, give_back: true}}}")
	guard := pep.New(p, pep.WithLogger(slog.New(slog.DiscardHandler)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled := sending("", nil)
	cancelled.Errors = &adapter.Errors{Encode: func(err error) any { return map[string]string{"message": err.Error()} }}
	cancelled.Run = func() (string, error) {
		cancel()
		return "", ctx.Err()
	}
	if _, err := cancelled.Serve(ctx, guard, pep.Call{Tool: "pay"}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if got, err := sending("ran", nil).Serve(t.Context(), guard, pep.Call{Tool: "pay"}); got != "tool.budget" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
