package value

// Bounds on what an idle Arena holds on to.
const (
	arenaCollections = 256
	arenaEntries     = 64
)

// An Arena hands out collections and takes them all back at once, so that a
// small evaluation allocates nothing. The zero Arena is ready to use.
type Arena struct {
	all  []*collection
	used int
}

// New returns an empty collection that is valid until Reset.
func (a *Arena) New(kind Kind) Value {
	if a.used == len(a.all) {
		if a.used == arenaCollections {
			return New(kind)
		}
		a.all = append(a.all, new(collection))
	}
	c := a.all[a.used]
	a.used++
	return c.as(kind)
}

// Reset takes back every collection that New returned.
func (a *Arena) Reset() {
	for _, c := range a.all[:a.used] {
		switch {
		case cap(c.keys) > arenaEntries || cap(c.vals) > arenaEntries:
			*c = collection{}
		case c.index != nil || c.order.Load() != nil || c.term.Load() != nil:
			*c = collection{keys: c.keys[:0], vals: c.vals[:0]}
		default:
			c.keys, c.vals, c.mark = c.keys[:0], c.vals[:0], 0
		}
	}
	a.used = 0
}
