// Package waiting is what an MCP client is sent while its call is held.
package waiting

import (
	"context"
	"time"
)

// Message goes with each notice of progress.
const Message = "Waiting for a person to approve this call"

const (
	beatTime = 5 * time.Second
	// Progress must rise. Steps this small leave room for the tool's own.
	step = 1.0 / (1 << 20)
)

// Beat calls send at once, and then every few seconds until ctx ends.
func Beat(ctx context.Context, send func(progress float64)) {
	for beats, ticks := 1.0, time.Tick(beatTime); ; beats++ {
		send(beats * step)
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Form is the schema of the question to the client's user. It has a field so that
// a client which accepts every form by itself approves nothing.
const Form = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":false}},"required":["approve"]}`

// Verdict reads the action and the field of an answer. A dismissed form is none.
func Verdict(action string, field bool) (approve, answered bool) {
	return action == "accept" && field, action == "accept" || action == "decline"
}
