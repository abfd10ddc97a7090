package tasks

import (
	"encoding/json"
	"strings"
	"sync"
)

// A Call is what the output gate needs of the call behind a result.
type Call struct {
	Tool string
	// Decision is the ID of the one that allowed it.
	Decision string
	// Args is nil if they were too large to keep. It must not be written to.
	Args json.RawMessage
	// WantsArgs says that rules read them.
	WantsArgs bool
}

const (
	// keptCalls is how many of the latest calls are sure to be remembered.
	keptCalls = 50_000
	// KeptArgs is the same for the bytes of their arguments.
	KeptArgs = 32 << 20
	// overhead is about what an entry takes beside its text.
	overhead = 128
)

// Calls is safe for concurrent use. The zero Calls is empty.
type Calls struct {
	mu    sync.Mutex
	calls generations[Call]
	args  generations[json.RawMessage] // by decision, and apart so that large ones push out no call
}

// Add records the call under a key, such as its task's ID.
func (c *Calls) Add(key string, call Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call.Args != nil {
		c.args.add(call.Decision, call.Args, len(call.Args)+overhead, KeptArgs)
	}
	call.Args = nil
	call.Tool = strings.Clone(call.Tool)
	c.calls.add(strings.Clone(key), call, 1, keptCalls)
}

// Of returns the call under a key, or the zero Call.
func (c *Calls) Of(key string) (call Call, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call, known = c.calls.get(key)
	call.Args, _ = c.args.get(call.Decision)
	return call, known
}

// generations forgets its older half whenever the newer one is full.
type generations[V any] struct {
	newer, older map[string]V
	size         int // of newer
}

func (g *generations[V]) add(key string, value V, size, most int) {
	if g.newer == nil || g.size >= most {
		*g = generations[V]{newer: map[string]V{}, older: g.newer}
	}
	g.newer[key] = value
	g.size += size
}

func (g *generations[V]) get(key string) (V, bool) {
	value, ok := g.newer[key]
	if !ok {
		value, ok = g.older[key]
	}
	return value, ok
}
