package adapter

import (
	"context"
	"sync"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/waiting"
)

// A Client is the one whose call is held. A function is nil if the client cannot take it.
type Client struct {
	// Elicit shows [waiting.Form] with a message. Its action is empty if that fails.
	Elicit func(ctx context.Context, message string) (action string, content map[string]any)
	// Progress sends a notice of progress.
	Progress func(ctx context.Context, progress float64)
}

// Attend keeps a client informed until the hold ends, and asks its user if the policy
// says so. If the user cannot be asked, the approval is left to the other channels.
func (c Client) Attend(ctx context.Context, guard *pep.Guard, hold pep.Hold) {
	var beside sync.WaitGroup
	defer beside.Wait()
	if c.Elicit != nil && hold.Prompt != "" {
		beside.Go(func() {
			action, content := c.Elicit(ctx, hold.Prompt)
			if approve, answered := waiting.Verdict(action, content["approve"] == true); answered {
				guard.AnswerPrompt(ctx, hold, approve)
			}
		})
	}
	if c.Progress != nil {
		waiting.Beat(ctx, func(progress float64) { c.Progress(ctx, progress) })
	}
}
