package adapter

import (
	"context"
	"sync"
	"time"

	"github.com/interlock/interlock/pep"
)

const (
	// ProgressMessage goes with each notice of progress.
	ProgressMessage  = "Waiting for a person to approve this call"
	progressInterval = 5 * time.Second
	// Progress must rise. Steps this small leave room for the tool's own.
	progressStep = 1.0 / (1 << 20)
)

// Form is the schema of the question to the client's user. It has a field so that
// a client which accepts every form by itself approves nothing.
const Form = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":false}},"required":["approve"]}`

// A Client is the one whose call is held. A function is nil if the client cannot take it.
type Client struct {
	// Elicit shows [Form] with a message, and returns the action and the field
	// "approve" of the answer. The action is empty if that fails.
	Elicit func(ctx context.Context, message string) (action string, approve bool)
	// Progress sends a notice of progress.
	Progress func(ctx context.Context, progress float64)
}

// WhileHeld keeps a client informed until the hold ends, and asks its user if the policy says
// so. If the user cannot be asked, or dismisses the form, the approval is left to the other channels.
func (c Client) WhileHeld(ctx context.Context, guard *pep.Guard, hold pep.Hold) {
	var asking sync.WaitGroup
	defer asking.Wait()
	if c.Elicit != nil && hold.Prompt != "" {
		asking.Go(func() {
			if action, approve := c.Elicit(ctx, hold.Prompt); action == "accept" || action == "decline" {
				guard.AnswerPrompt(ctx, hold, action == "accept" && approve)
			}
		})
	}
	if c.Progress == nil {
		return
	}
	ticks := time.Tick(progressInterval)
	for progress := progressStep; ; progress += progressStep {
		c.Progress(ctx, progress)
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
