package cache

import (
	"maps"
	"testing"
)

func TestAFullMapKeepsOnlyTheNewestEntry(t *testing.T) {
	m := Map[string, int]{Limit: 5}
	if !m.Store("a", 1, 2) || !m.Store("b", 2, 3) || m.Store("a", 3, 2) {
		t.Error("only a key's first value is new")
	}
	if got := maps.Collect(m.All()); !maps.Equal(got, map[string]int{"a": 3, "b": 2}) {
		t.Errorf("at the limit: %v", got)
	}
	m.Store("c", 4, 1)
	if got := maps.Collect(m.All()); !maps.Equal(got, map[string]int{"c": 4}) {
		t.Errorf("past the limit: %v", got)
	}
}
