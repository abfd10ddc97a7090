package recall

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/state"
)

// Seen is what a decision has read of the memory, for its record. Labels are not part of it.
type Seen struct {
	// Entries holds those with no value too.
	Entries []state.Entry `json:"entries,omitempty"`
	// Whole holds the names that have no others, and Used those that have some entry.
	Whole []string `json:"whole,omitempty"`
	Used  []string `json:"used,omitempty"`
	All   bool     `json:"all,omitempty"`
}

// Seen returns nil if no rule has read anything.
func (m *Memory) Seen() *Seen {
	seen := Seen{All: m.knowsAll}
	for name, n := range m.names {
		if isHidden(name) || !n.isChecked {
			continue
		}
		if n.isWhole || !n.exists {
			seen.Whole = append(seen.Whole, name)
		} else {
			seen.Used = append(seen.Used, name)
		}
		for _, e := range n.entries {
			seen.Entries = append(seen.Entries, e.Entry)
		}
	}
	if !seen.All && len(seen.Whole)+len(seen.Used) == 0 {
		return nil
	}
	return new(seen)
}

// Memory returns one that knows as much. Seen may be nil.
func (s *Seen) Memory() *Memory {
	m := new(Memory)
	if s == nil {
		return m
	}
	q := state.Query{Names: s.Used, Whole: s.Whole, All: s.All}
	reading := state.Reading{Names: s.Used}
	for _, e := range s.Entries {
		q.Places = append(q.Places, e.Place)
		if e.Value != "" {
			reading.Entries = append(reading.Entries, e)
		}
	}
	m.Add(q, reading)
	return m
}

// Answer answers a query from what is known. It also returns the names of which that is not enough.
func (m *Memory) Answer(q state.Query) (reading state.Reading, lacks []string) {
	for name, n := range m.names {
		for _, e := range n.entries {
			if e.Value != "" && (q.All || slices.Contains(q.Whole, name) || slices.Contains(q.Places, e.Place)) {
				reading.Entries = append(reading.Entries, e.Entry)
			}
		}
	}
	for _, name := range q.Names {
		if n := m.named(name); n.exists {
			reading.Names = append(reading.Names, name)
		} else if !n.isChecked {
			lacks = append(lacks, name)
		}
	}
	for _, name := range q.Whole {
		if !m.named(name).isWhole {
			lacks = append(lacks, name)
		}
	}
	for _, place := range q.Places {
		if _, isKnown := m.find(place); !isKnown {
			lacks = append(lacks, place.Name)
		}
	}
	return reading, lacks
}
