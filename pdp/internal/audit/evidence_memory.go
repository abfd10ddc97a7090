package audit

import (
	"slices"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/recall"
	"github.com/interlock/interlock/pdp/internal/state"
)

// Spent is what a call has taken from a budget.
type Spent struct {
	Budget   state.Key     `json:"budget"`
	Amount   string        `json:"amount"`
	Per      time.Duration `json:"per,omitempty"`
	GiveBack bool          `json:"give_back,omitempty"`
}

// Exceeded is what a budget held when a call was too much for it.
type Exceeded struct {
	Key   state.Key     `json:"key"`
	Spent string        `json:"spent"`
	Wait  time.Duration `json:"wait,omitempty"`
}

// AllWrites returns the writes, and the labels that were added as more of them.
func (e *Evidence) AllWrites() []state.Entry { return slices.Concat(e.Writes, labelEntries(e.Adds)) }

// AllSeen returns what was read of the memory, the labels too.
func (e *Evidence) AllSeen() *recall.Memory {
	m := e.Memory.Memory()
	if e.Labels != nil {
		m.Add(state.Query{Whole: []string{state.Labels}}, state.Reading{Entries: labelEntries(e.Labels)})
	}
	return m
}

func labelEntries(labels []string) (entries []state.Entry) {
	for _, label := range labels {
		entries = append(entries, state.Entry{Place: state.PlaceOf(state.Labels, label), Key: label, Value: "true"})
	}
	return entries
}

// maxRemembered is the most bytes that evidence keeps of what was read of the memory, and of what was written.
const maxRemembered = 16 << 10

func sizeOf(entries []state.Entry) (bytes int) {
	const overhead = 80
	for _, e := range entries {
		bytes += overhead + len(e.Name) + len(e.Key) + len(e.Value)
	}
	return bytes
}

// attributeSize is what the fields that maskAttributes changes take.
func (e *Evidence) attributeSize() int {
	bytes := len(e.Claims) + len(e.Context) + sizeOf(e.Writes)
	if e.Memory != nil {
		bytes += sizeOf(e.Memory.Entries)
	}
	for _, d := range e.Data {
		bytes += len(d.Key) + len(d.Value)
	}
	return bytes
}

// maskAttributes masks what rules saw beside the call, and what they remembered. It changes no slice in place.
func (e *Evidence) maskAttributes(masks *sensitive.Scanner) {
	mask := func(text string) string {
		if text == "" {
			return ""
		}
		masked := masks.Text(text).Masked
		e.Approximate = e.Approximate || masked != text
		return masked
	}
	maskEntries := func(entries []state.Entry) (masked []state.Entry) {
		for _, entry := range entries {
			entry.Key, entry.Value = mask(entry.Key), mask(entry.Value)
			masked = append(masked, entry)
		}
		return masked
	}
	e.Claims, e.Context = mask(e.Claims), mask(e.Context)
	e.Data = slices.Clone(e.Data)
	for i, d := range e.Data {
		e.Data[i].Key, e.Data[i].Value = mask(d.Key), mask(d.Value)
	}
	if e.Memory != nil && sizeOf(e.Memory.Entries) > maxRemembered {
		e.Memory, e.Approximate = nil, true
	} else if e.Memory != nil {
		e.Memory = new(*e.Memory)
		e.Memory.Entries = maskEntries(e.Memory.Entries)
	}
	if sizeOf(e.Writes) > maxRemembered {
		e.Writes = nil
	}
	wasApproximate := e.Approximate // what a call writes is nothing that it saw
	e.Writes = maskEntries(e.Writes)
	e.Approximate = wasApproximate
}
