package compiler

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
)

// The bounds of a memo. A call can choose the texts, so it stops when it is full.
const maxMemos, maxMemoText = 128, 256

// A memo keeps what has been made of some texts, such as compiled patterns. It is
// safe for concurrent use.
type memo[T any] struct {
	build func(string) T
	known atomic.Pointer[map[string]T]
	mu    sync.Mutex
}

func newMemo[T any](build func(string) T) *memo[T] {
	m := &memo[T]{build: build}
	m.known.Store(&map[string]T{})
	return m
}

// get returns the zero T for a text that it has no room for.
func (m *memo[T]) get(text string) T {
	known := *m.known.Load()
	made, ok := known[text]
	if ok || len(known) >= maxMemos || len(text) > maxMemoText {
		return made
	}
	return m.add(strings.Clone(text)) // it may be part of a large call
}

func (m *memo[T]) add(text string) T {
	made := m.build(text)
	m.mu.Lock()
	defer m.mu.Unlock()
	known := maps.Clone(*m.known.Load())
	known[text] = made
	m.known.Store(&known)
	return made
}
