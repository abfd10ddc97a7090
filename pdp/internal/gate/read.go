package gate

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/recall"
	"github.com/interlock/interlock/pdp/internal/state"
)

// A reading is what a call has read of the state. It starts anew each time that the call is judged.
type reading struct {
	memory recall.Memory
	data   recall.Data
	live   *state.LiveData
	labels []string // the session's; nil if they were not read
	// recent is nil unless the policy keeps the session's last calls.
	recent *recall.Counts
	events recall.Recent
}

// Owner returns whose memory the call sees.
func (c *Call) Owner() *state.Owner {
	if c.owner == nil {
		c.owner = c.gate.ownerOf(c.Request)
	}
	return c.owner
}

// Reader reads in the transaction of the call's claim, while that is being revised.
func (c *Call) Reader() (state.Reader, error) {
	if c.revising != nil {
		return *c.revising, nil
	}
	store, err := c.gate.State.Store()
	if err != nil {
		return state.Reader{}, err
	}
	return store.Reader(), nil
}

// readSession reads what rules see whole: the labels and the last calls.
func (c *Call) readSession(ctx context.Context) error {
	c.reading = reading{}
	var q state.Query
	readsLabels := c.fault == nil && c.subject.needs().labels
	if readsLabels {
		q.Whole = []string{state.Labels}
	}
	if c.gate.keepsRecent {
		q.Places = []state.Place{recentPlace}
	}
	if q.IsEmpty() {
		return nil
	}
	if err := c.recall(ctx, q); err != nil {
		return err
	}
	if readsLabels {
		c.labels = c.memory.Keys(state.Labels)
	}
	if c.gate.keepsRecent {
		stored, _, _ := c.memory.Find(recentPlace)
		c.events = recall.ReadRecent(stored.Value, c.now.Add(-c.gate.Policy.Memory.Recent), c.event())
		c.recent = new(c.env.Recent(c.events.Counts(c.event())))
	}
	return nil
}

var recentPlace = state.PlaceOf(state.Recent, "")

// event returns the call as its session's last ones have it, but for its effect.
func (c *Call) event() recall.Event {
	short := func(key state.Key) uint32 { return binary.BigEndian.Uint32(key[:]) }
	e := recall.Event{Time: c.now.UnixNano(), Call: short(c.digest()), IsNew: !isText(c.Request) && !c.env.WasHeld() && !c.gate.hasCounted(c.Request)}
	if id := c.Request.GetId(); id != "" {
		e.Try = short(state.NewKey(id))
	}
	return e
}

func (c *Call) recall(ctx context.Context, q state.Query) error {
	if c.memory.Stamps == nil {
		if err := c.readBefore(ctx); err != nil {
			return stateError{err}
		}
	}
	read, err := c.env.Recall(ctx, c, q)
	if err != nil {
		return stateError{err}
	}
	c.memory.Add(q, read)
	return nil
}

// readBefore keeps a retry or a further round from being judged by what the call itself has written.
func (c *Call) readBefore(ctx context.Context) error {
	key := c.retryKey()
	if !isText(c.Request) && c.gate.hasCounted(c.Request) {
		key = new(c.digest())
	}
	if key == nil {
		return nil
	}
	reader, err := c.Reader()
	if err != nil {
		return err
	}
	earlier, err := reader.Before(ctx, *key)
	for _, e := range earlier {
		if e.In == c.Owner().Keys[e.Scope] {
			c.memory.Before = append(c.memory.Before, e.Entry)
		}
	}
	return err
}

// maxRounds bounds how often rules run for one verdict. Each round follows one more key that was found under another.
const maxRounds = 32

// run evaluates rules until they ask for nothing that has not been read.
func (c *Call) run(ctx context.Context, rules *engine.Evaluator, out *engine.Verdict) error {
	needs := c.subject.needs()
	for range maxRounds {
		input := c.subject.newInput()
		if needs.liveData {
			out.Data = c.data.Document(c.gate.Engine.Data())
		}
		rules.Evaluate(input, out)
		again, err := c.readAsked(ctx, needs)
		if err != nil {
			return err
		}
		if !again {
			c.env.Evaluated(c, rules, input, out)
			return c.checkData()
		}
	}
	return overLimit(fmt.Sprintf("the rules follow a chain of over %d keys through the memory or the live data", maxRounds))
}

func (c *Call) readAsked(ctx context.Context, needs needs) (again bool, err error) {
	if needs.memory {
		var q state.Query
		if q, again = c.memory.Wanted(); !q.IsEmpty() {
			err = c.recall(ctx, q)
		}
	}
	if err != nil || !needs.liveData {
		return again, err
	}
	more, err := c.data.Load(c.gate.Policy.Memory.Live, func(place state.DataPlace) (state.Document, error) { return c.env.Data(ctx, c, place) })
	if err != nil {
		return false, stateError{err}
	}
	return again || more, nil
}

// checkData denies a call whose rules have read live data that is not there. A list of what to deny would count as empty.
func (c *Call) checkData() error {
	if c.data.Missing != "" {
		return refusal{dataMissing(c.data.Missing)}
	}
	return nil
}

// needs is what the rules for a call may read of the state.
type needs struct {
	labels, memory, liveData bool
	// names holds those that the user's rules, and the library, are likely to read in the memory.
	names [2][]string
}

func (g *Gate) needsAt(at engine.Stage, library []string) needs {
	uses := g.Engine.Uses(at)
	return needs{labels: uses.Labels, memory: uses.Memory || library != nil, liveData: uses.LiveData, names: [2][]string{uses.Names, library}}
}
