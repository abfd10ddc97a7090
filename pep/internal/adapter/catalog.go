package adapter

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/interlock/interlock/pep"
)

// What a catalog holds of a server that keeps inventing tools.
const maxKnown, maxKnownSize = 10_000, 32 << 20

// A Catalog remembers the tools that one server has listed. Past its limits it forgets those
// that were listed longest ago. It is safe for concurrent use, and the zero Catalog is empty.
type Catalog struct {
	mu           sync.Mutex
	known        map[string]*entry
	size, serial int  // of known, and of the last that was added to it
	offered      bool // a list has had a tool to ask for
	failed       bool // the last list could not be filtered
}

type entry struct {
	Tool
	serial int
}

func (e *entry) size() int { return len(e.Definition) + len(e.Name) + len(e.Description) }

// Filter is [Filter] for a page of the server's list, which it remembers even after an error.
func (c *Catalog) Filter(ctx context.Context, guard *pep.Guard, session string, tools []Tool) error {
	c.remember(tools)
	err := Filter(ctx, guard, session, tools)
	if err == nil {
		c.update(tools)
	}
	return err
}

// Refresh filters all the tools again, and reports whether the client's list is out of date.
func (c *Catalog) Refresh(ctx context.Context, guard *pep.Guard, session string) bool {
	c.mu.Lock()
	failed := c.failed
	tools := c.all()
	c.mu.Unlock()
	return Filter(ctx, guard, session, tools) == nil && (c.update(tools) || failed)
}

// Find returns the zero Tool for one that is not known.
func (c *Catalog) Find(name string) (tool Tool, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.known[name]; e != nil {
		return e.Tool, true
	}
	return tool, false
}

// Forget is for a tool whose definition may have changed.
func (c *Catalog) Forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(name)
}

// Offers returns the tools that may be asked for. It is nil until a list has had one.
func (c *Catalog) Offers() Offers {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.offered {
		return nil
	}
	return OffersIn(c.all())
}

// remember keeps each tool's last listing until there is a new one.
func (c *Catalog) remember(tools []Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[string]*entry{}
	}
	for _, tool := range tools {
		if before := c.known[tool.Name]; before != nil {
			tool.Listing = before.Listing
		}
		c.drop(tool.Name)
		c.serial++
		e := &entry{tool, c.serial}
		c.known[tool.Name] = e
		c.size += e.size()
		c.evict()
	}
	c.failed = true
}

// update notes how tools are listed, and reports whether that is news.
func (c *Catalog) update(tools []Tool) (changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, tool := range tools {
		if e := c.known[tool.Name]; e != nil {
			changed = changed || e.Listing != tool.Listing
			e.Listing = tool.Listing
			e.Filtered = e.Filtered || bytes.Equal(e.Definition, tool.Definition) // another list may have come since
		}
		c.offered = c.offered || tool.Listing.Requestable
	}
	c.failed = false
	return changed
}

// The methods below need the lock.

func (c *Catalog) all() []Tool {
	tools := make([]Tool, 0, len(c.known))
	for _, e := range c.known {
		tools = append(tools, e.Tool)
	}
	return tools
}

func (c *Catalog) evict() {
	if len(c.known) <= maxKnown && c.size <= maxKnownSize {
		return
	}
	for _, old := range slices.SortedFunc(maps.Values(c.known), func(a, b *entry) int { return cmp.Compare(a.serial, b.serial) }) {
		if len(c.known) <= maxKnown*9/10 && c.size <= maxKnownSize*9/10 { // so that sorting is rare
			return
		}
		c.drop(old.Name)
	}
}

func (c *Catalog) drop(name string) {
	if e := c.known[name]; e != nil {
		c.size -= e.size()
		delete(c.known, name)
	}
}
