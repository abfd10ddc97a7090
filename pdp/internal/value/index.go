package value

import (
	"hash/maphash"
	"math"
	"math/bits"
	"sync/atomic"
)

// An index finds the keys of a large collection. It is a hash table that is at most half full.
type index struct {
	slots []slot
	asked []string                // of a partial object
	order atomic.Pointer[[]int32] // past maxPacked, once a reader has needed it
}

type slot struct {
	hash uint32
	next int32 // the position after the key's, or 0 if the slot is free
}

func newIndex(keys int) *index { return &index{slots: make([]slot, 2<<bits.Len(uint(keys)))} }

// find returns the position of a key that has the given hash, or -1.
func (x *index) find(keys []Value, key Value, hash uint32) int {
	mask := uint32(len(x.slots) - 1)
	for at := hash; ; at++ {
		if s := x.slots[at&mask]; s.next == 0 || s.hash == hash && Equal(keys[s.next-1], key) {
			return int(s.next) - 1
		}
	}
}

// add takes the positions in order.
func (x *index) add(hash uint32, position int) {
	if 2*position >= len(x.slots) {
		old := x.slots
		x.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.next != 0 {
				x.place(s)
			}
		}
	}
	x.place(slot{hash, int32(position + 1)})
}

func (x *index) place(s slot) {
	at, mask := s.hash, uint32(len(x.slots)-1)
	for x.slots[at&mask].next != 0 {
		at++
	}
	x.slots[at&mask] = s
}

// buildIndex reports whether the keys are distinct.
func (c *collection) buildIndex() bool {
	c.index = newIndex(len(c.keys))
	for i, key := range c.keys {
		h := uint32(hash(key))
		if c.index.find(c.keys, key, h) >= 0 {
			return false
		}
		c.index.add(h, i)
	}
	return true
}

var seed = maphash.MakeSeed()

// hash gives Equal values the same number.
func hash(v Value) uint64 {
	switch v.kind {
	case KindString:
		return maphash.String(seed, v.text())
	case KindInt, KindDecimal:
		f := v.Float()
		if f == 0 {
			return 0 // for -0 too
		}
		return maphash.Comparable(seed, math.Float64bits(f))
	case KindArray, KindObject, KindSet:
		c, sum := v.items(), uint64(v.kind)
		for i := range v.Len() {
			entry := [2]uint64{uint64(i), 0}
			if v.kind != KindArray {
				entry[0] = hash(c.keys[i])
			}
			if v.kind != KindSet {
				entry[1] = hash(c.vals[i])
			}
			sum += maphash.Comparable(seed, entry)
		}
		return sum
	default:
		return uint64(v.kind)<<1 | uint64(v.n)
	}
}
