// Package cache bounds the memory of a map whose keys outsiders choose.
package cache

import (
	"iter"
	"sync"
	"sync/atomic"
)

// A Map forgets all its entries when it is full. It is safe for concurrent use, and reads take no lock.
type Map[K comparable, V any] struct {
	// Limit is the most that the entries may cost together.
	Limit int64

	entries sync.Map
	cost    atomic.Int64
}

// Load returns the value of a key, if that is still known.
func (m *Map[K, V]) Load(key K) (value V, ok bool) {
	found, _ := m.entries.Load(key)
	value, ok = found.(V)
	return value, ok
}

// Store sets the value of a key, and reports whether the key is new. Only a new key adds its cost.
func (m *Map[K, V]) Store(key K, value V, cost int64) (isNew bool) {
	_, known := m.entries.Swap(key, value)
	if !known && m.cost.Add(cost) > m.Limit {
		m.entries.Clear()
		m.cost.Store(cost)
		m.entries.Store(key, value)
	}
	return !known
}

// All yields the entries in no order.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		m.entries.Range(func(key, value any) bool { return yield(key.(K), value.(V)) })
	}
}
