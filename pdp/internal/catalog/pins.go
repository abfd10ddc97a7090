package catalog

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/cache"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ReasonChanged tells an operator why a tool is held.
const ReasonChanged = "its definition is not the pinned one; `interlock tools changes` shows the difference"

// Definitions remembers how the last definition that this process saw of each tool compared with its pin.
type Definitions struct {
	last cache.Map[state.PinKey, comparison]
}

type comparison struct {
	hash    uint64 // of the definition's text as it came
	digest  state.Key
	pinned  bool
	version int64 // of the store's changes, before the comparison
}

const maxDefinitions = 50_000

var textSeed = maphash.MakeSeed()

// NewDefinitions returns one for a process that has seen none.
func NewDefinitions() *Definitions {
	d := new(Definitions)
	d.last.Limit = maxDefinitions
	return d
}

// add keeps alive no large message that the key is part of.
func (d *Definitions) add(key state.PinKey, last comparison) {
	key.Server, key.Origin, key.Tool = strings.Clone(key.Server), strings.Clone(key.Origin), strings.Clone(key.Tool)
	d.last.Store(key, last, 1)
}

func pinKey(request Request, tool string) state.PinKey {
	if server := request.GetServer(); server != "" {
		return state.PinKey{ServerID: state.ServerID{Server: server}, Tool: tool}
	}
	return state.PinKey{ServerID: state.ServerID{Origin: request.GetOrigin()}, Tool: tool}
}

// compare holds a list's definitions against their pins. One that is as this
// process last saw it costs no query.
func (c *Catalog) compare(ctx context.Context, request *pb.FilterToolsRequest) error {
	if c.State.Shared == nil && !c.Policy.HoldChanges {
		return nil
	}
	from := pinKey(request, "").ServerID
	if len(from.Server)+len(from.Origin) > maxName {
		return fmt.Errorf("the server's name or origin is longer than %d bytes", maxName)
	}
	store, err := c.State.Store()
	if err != nil {
		return err
	}
	version := store.Changes().Version
	var due []*pb.Tool
	for _, listed := range request.GetTools() {
		name, text := listed.GetName(), listed.GetDefinitionJson()
		if text == "" || name == "" || len(name) > maxName {
			continue
		}
		if last, ok := c.Definitions.last.Load(state.PinKey{ServerID: from, Tool: name}); !ok || last.version != version || last.hash != maphash.String(textSeed, text) {
			due = append(due, listed)
		}
	}
	// A list may have a name twice. Each definition is then compared in its turn.
	for len(due) > 0 && err == nil {
		end := firstRepeat(due)
		err = c.compareAnew(ctx, store, request, due[:end], version)
		due = due[end:]
	}
	return err
}

// firstRepeat returns the index of the first tool whose name came before, or the list's length.
func firstRepeat(tools []*pb.Tool) int {
	names := map[string]bool{}
	for i, t := range tools {
		if names[t.GetName()] {
			return i
		}
		names[t.GetName()] = true
	}
	return len(tools)
}

func (c *Catalog) compareAnew(ctx context.Context, store *state.Store, request Request, listed []*pb.Tool, version int64) error {
	from, server := pinKey(request, "").ServerID, servername.Of(request)
	definitions := make([]state.Definition, len(listed))
	for i, tool := range listed {
		text := canonical(tool.GetDefinitionJson())
		definitions[i] = state.Definition{Tool: tool.GetName(), Digest: state.NewKey(text), Text: func() string { return c.Masker.For(nil).Redact(text) }}
	}
	found, err := store.Compare(ctx, from, definitions)
	var unpinned int
	for i, result := range found {
		hash := maphash.String(textSeed, listed[i].GetDefinitionJson())
		c.Definitions.add(state.PinKey{ServerID: from, Tool: listed[i].GetName()}, comparison{hash, definitions[i].Digest, result.Pinned, version})
		if result.NoRoom {
			unpinned++
		} else if result.Change != nil {
			c.reportChange(server, result.Change)
		}
	}
	if unpinned > 0 {
		c.Log.Warn("the state has no room for more definitions of tools", "server", server, "tools", unpinned, "held", c.holdsChanges())
	}
	return err
}

// canonical returns what counts of a definition, in one spelling. Readers could
// differ on a text that is not a plain object, so of that every byte counts.
func canonical(text string) string {
	whole, err := value.ParseJSON(text)
	if err != nil || whole.Kind() != value.KindObject {
		return string(value.String(text).AppendJSON(nil))
	}
	kept := value.New(value.KindObject)
	for i, key := range whole.Keys() {
		if !key.Is("_meta") {
			kept.Put(key, whole.Values()[i])
		}
	}
	return string(kept.AppendSorted(nil))
}

func (c *Catalog) holdsChanges() bool { return c.Policy.HoldChanges && !c.Policy.Shadow }

func (c *Catalog) reportChange(server string, change *pb.ToolChange) {
	c.Log.Warn("a tool's definition has changed", "server", server, "tool", change.Tool, "held", c.holdsChanges(), "run", "interlock tools changes")
	r := &pb.AuditRecord{
		Time: change.Seen, Kind: audit.Change, Id: change.Id, Server: server, Tool: change.Tool, Revision: c.Policy.Revision,
		Reason: "its definition is not the pinned one",
	}
	if c.holdsChanges() {
		r.Reason += ", and it is held"
	}
	c.Note(r)
}

// differsFromPin reports whether this process, or the last that listed a tool, saw a definition
// that is not the pin. A tool with no such change needs no query; a change may just have been accepted.
func (c *Catalog) differsFromPin(ctx context.Context, key state.PinKey) (bool, error) {
	store, err := c.State.Store()
	if err != nil {
		return false, err
	}
	var digest []byte
	if last, ok := c.Definitions.last.Load(key); ok && !last.pinned {
		digest = slices.Clone(last.digest[:])
	} else if !store.Changes().Tools[key] {
		return false, nil
	}
	return store.Differs(ctx, key, digest)
}

// holdsListed is for a tool in a list that has been compared. It also hides a
// definition that another has overtaken since, in that list or in one beside it.
func (c *Catalog) holdsListed(ctx context.Context, key state.PinKey, text string) (bool, error) {
	if !c.Policy.HoldChanges {
		return false, nil
	}
	if text == "" {
		return c.differsFromPin(ctx, key)
	}
	if last, ok := c.Definitions.last.Load(key); ok && last.pinned && last.hash == maphash.String(textSeed, text) {
		return false, nil
	}
	store, err := c.State.Store()
	if err != nil {
		return false, err
	}
	digest := state.NewKey(canonical(text))
	return store.Differs(ctx, key, digest[:])
}
