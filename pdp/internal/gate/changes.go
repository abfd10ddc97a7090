package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/secrets"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
)

// changes is what a call does to the state if it passes.
type changes struct {
	writes  []state.Entry
	budgets []budget
}

// The limits on what one decision remembers.
const (
	maxWrites    = 20_000
	maxEntrySize = 1 << 20
)

// planChanges works out the verdict's changes.
func (c *Call) planChanges(ctx context.Context) error {
	c.changes = changes{}
	if c.ruling.effect == engine.Deny {
		return nil
	}
	v := c.verdict
	if err := c.planBudgets(); err != nil || len(v.Labels)+len(v.Remember)+len(v.Forget) == 0 {
		return err
	}
	memos := slices.Clip(v.Remember)
	for _, label := range v.Labels {
		if _, has := slices.BinarySearch(c.labels, label); !has {
			memos = append(memos, engine.Memo{Name: state.Labels, Key: label, Value: "true"})
		}
	}
	if count := len(memos) + len(v.Forget); count > maxWrites {
		return overLimit(fmt.Sprintf("one decision remembers or forgets at most %d keys, not %d", maxWrites, count))
	}
	planned, err := c.planRemember(memos)
	if err != nil {
		return err
	}
	return c.planForget(ctx, planned)
}

func (c *Call) planRemember(memos []engine.Memo) (map[state.Place]engine.Memo, error) {
	planned, masks := map[state.Place]engine.Memo{}, c.gate.Masker.For(c.Request)
	for _, m := range memos {
		place := state.PlaceOf(strings.Clone(m.Name), m.Key) // the record must not keep the call alive
		if other, ok := planned[place]; ok && other != m {
			return nil, conflict("remembered in two ways", m)
		} else if ok {
			continue
		}
		planned[place] = m
		if size := len(m.Key) + len(m.Value); size > maxEntrySize {
			return nil, overLimit(fmt.Sprintf("a key with its value is at most %d KiB, and one under %q has %d KiB", maxEntrySize>>10, m.Name, size>>10))
		}
		e := state.Entry{Place: place, Key: c.maskedKey(masks, m.Key), Value: masks.Redact(m.Value), Scope: state.ParseScope(m.Scope), For: m.For}
		if _, err := value.ParseJSON(e.Value); err != nil {
			return nil, overLimit(fmt.Sprintf("a value under %q has over %d levels, or a number of too many digits", m.Name, value.MaxDepth))
		}
		c.writes = append(c.writes, e)
	}
	return planned, nil
}

// maskedKey keeps keys apart that have the same mask.
func (c *Call) maskedKey(masks *secrets.Masks, key string) string {
	masked := masks.Redact(key)
	if c.text.secretAddresses[key] {
		masked = sensitive.SecretMask
	}
	if masked != key {
		digest := state.NewKey(key)
		return fmt.Sprintf("%s#%x", masked, digest[:4])
	}
	return strings.Clone(key)
}

func conflict(how string, m engine.Memo) error {
	return refusal{badObligation(fmt.Errorf("one key under %q is %s", m.Name, how))}
}

// planForget first reads which scopes have each key.
func (c *Call) planForget(ctx context.Context, remembered map[state.Place]engine.Memo) error {
	var places, unread []state.Place
	for _, m := range c.verdict.Forget {
		place := state.PlaceOf(strings.Clone(m.Name), m.Key)
		if _, ok := remembered[place]; ok {
			return conflict("both remembered and forgotten", m)
		}
		places = append(places, place)
		if _, _, isKnown := c.memory.Find(place); !isKnown {
			unread = append(unread, place)
		}
	}
	for some := range slices.Chunk(unread, state.MaxPlaces) {
		if err := c.recall(ctx, state.Query{Places: some}); err != nil {
			return err
		}
	}
	for _, place := range places {
		_, holders, _ := c.memory.Find(place)
		for _, scope := range holders {
			c.writes = append(c.writes, state.Entry{Place: place, Scope: scope})
		}
	}
	return nil
}

// newWrites leaves out those that an earlier try has made. It also returns what the others replace, as far as it was read.
func (c *Call) newWrites() (writes []state.Entry, before []state.Earlier) {
	made := map[state.Place]bool{}
	for _, e := range c.memory.Before {
		made[e.Place] = true
	}
	for _, e := range c.writes {
		if made[e.Place] {
			continue
		}
		writes = append(writes, e)
		if old, _, isKnown := c.memory.Find(e.Place); isKnown && old.Value != e.Value && !isText(c.Request) {
			old.Scope = e.Scope
			before = append(before, state.Earlier{In: c.Owner().Keys[e.Scope], Entry: old})
		}
	}
	return writes, before
}

// notes returns the session's last calls, with this one, if the policy keeps those.
func (c *Call) notes() []state.Entry {
	if c.recent == nil || isText(c.Request) {
		return nil
	}
	event := c.event()
	event.IsDenied = c.ruling.effect == engine.Deny
	if !event.IsNew && !event.IsDenied {
		return nil
	}
	return []state.Entry{{Place: recentPlace, Value: c.events.Stored(event), For: c.gate.Policy.Memory.Recent}}
}
