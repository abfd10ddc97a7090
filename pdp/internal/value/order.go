package value

import "slices"

// maxPacked is the most keys whose order fits one word, at four bits each.
const maxPacked = 16

// Entry returns a collection's i-th key and value in the order that Rego
// iterates: arrays by position, objects and sets sorted.
func (v Value) Entry(i int) (key, val Value) {
	if c := v.items(); len(c.keys) > 1 {
		i = c.sorted(i)
	}
	return v.Added(i)
}

// Added is like [Value.Entry], in the order in which the entries were added.
func (v Value) Added(i int) (key, val Value) {
	switch c := v.items(); v.kind {
	case KindArray:
		return Int(int64(i)), c.vals[i]
	case KindSet:
		return c.keys[i], c.keys[i]
	default:
		return c.keys[i], c.vals[i]
	}
}

// sorted returns the position of the i-th least of two or more keys.
func (c *collection) sorted(i int) int {
	if len(c.keys) > maxPacked {
		return int(c.longOrder()[i])
	}
	packed := c.order.Load()
	if packed == 0 {
		packed = packedOrder(c.keys)
		c.order.Store(packed)
	}
	return int(packed >> (4 * i) & 15)
}

func packedOrder(keys []Value) (packed uint64) {
	for i := 1; i < len(keys); i++ {
		at := i
		for at > 0 && Compare(keys[packed>>(4*(at-1))&15], keys[i]) > 0 {
			at--
		}
		before := uint64(1)<<(4*at) - 1
		packed = packed&before | uint64(i)<<(4*at) | packed&^before<<4
	}
	return packed
}

func (c *collection) longOrder() []int32 {
	if order := c.index.order.Load(); order != nil {
		return *order
	}
	order := make([]int32, len(c.keys))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return Compare(c.keys[a], c.keys[b]) })
	c.index.order.Store(&order)
	return order
}
