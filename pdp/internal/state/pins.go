package state

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The states of a definition. A tool has one that is pinned, and at most one that is changed.
const (
	pinned    = "pinned"
	changed   = "changed"   // it was the last to be listed
	withdrawn = "withdrawn" // it was changed, until another was listed
)

const (
	maxDefinitions, maxDefinitionBytes             = 50_000, 256 << 20
	maxServerDefinitions, maxServerDefinitionBytes = 5000, 32 << 20
	// keptChanges is how many withdrawn definitions of a tool are kept.
	keptChanges = 3
	// pinLife is how long after it was last listed a pin is safe from making room.
	pinLife    = 30 * 24 * time.Hour
	pinRenewal = 24 * time.Hour
)

// A ServerID is a server. Origin is set only if it has no name.
type ServerID struct{ Server, Origin string }

// A PinKey names a tool.
type PinKey struct {
	ServerID
	Tool string
}

// A Definition is a tool as its server lists it.
type Definition struct {
	Tool   string
	Digest Key
	// Text returns what to store.
	Text func() string
}

// A Comparison is how a Definition stands to its tool's pin.
type Comparison struct {
	// Pinned says that it is the pin, and NoRoom that it could not be stored.
	Pinned, NoRoom bool
	// Change is set if it differs, and no process had listed it before.
	Change *pb.ToolChange
}

type stored struct {
	digest []byte
	state  string
	seen   int64
}

func storedOf(ctx context.Context, q database.Conn, from ServerID) (map[string][]stored, error) {
	byTool := map[string][]stored{}
	_, err := database.Collect(ctx, q, func(row database.Row, one *stored) error {
		var tool string
		err := row.Scan(&tool, &one.digest, &one.state, &one.seen)
		byTool[tool] = append(byTool[tool], *one)
		return err
	}, "SELECT tool, digest, state, seen FROM definitions WHERE server = $1 AND origin = $2", from.Server, from.Origin)
	return byTool, err
}

// stateOf returns the state of a definition, or "" if it is new, and whether to
// list it leaves the table as it is.
func stateOf(all []stored, d Definition, now time.Time) (state string, settled bool) {
	at := slices.IndexFunc(all, func(s stored) bool { return Key(s.digest) == d.Digest })
	if at < 0 {
		return "", false
	}
	if all[at].state != pinned {
		return all[at].state, all[at].state == changed
	}
	return pinned, now.Sub(time.Unix(0, all[at].seen)) < pinRenewal && !slices.ContainsFunc(all, func(s stored) bool { return s.state == changed })
}

// Compare notes what a server lists, with each tool at most once. It pins a
// definition if its tool has no pin. If there is nothing new, it only reads.
// With an error, it returns the comparisons that it has stored by then.
func (s *Store) Compare(ctx context.Context, from ServerID, listed []Definition) ([]Comparison, error) {
	known, err := storedOf(ctx, s.db.Reader, from)
	found, news := make([]Comparison, len(listed)), false
	for i, d := range listed {
		state, settled := stateOf(known[d.Tool], d, s.now())
		found[i].Pinned, news = state == pinned, news || !settled
	}
	if err != nil {
		return nil, err
	} else if !news {
		return found, nil
	}
	l := listing{from: from}
	for done := 0; done < len(listed); {
		var next int
		err = s.write(ctx, false, func(c *change) error {
			l.change, next = c, done
			known, err := l.begin(len(listed) - done)
			for written := 0; next < len(listed) && written < rowsAtOnce && err == nil; next++ {
				d := listed[next]
				if _, settled := stateOf(known[d.Tool], d, c.now); !settled {
					written++
				}
				found[next], err = l.note(d, known[d.Tool])
			}
			return err
		})
		if err != nil {
			return found[:done], err
		}
		done = next
	}
	if l.moved {
		_ = s.Refresh(ctx) // the feed tries again, and a change is reported only this once
	}
	return found, nil
}

// A listing is the transactions of one Compare.
type listing struct {
	*change
	from        ServerID
	rows, bytes int  // the room that is left
	moved       bool // the set of changed tools may differ
}

// begin makes room, if it is short, and returns what is stored.
func (l *listing) begin(tools int) (map[string][]stored, error) {
	const margin = 4 << 20
	err := l.measure()
	if err == nil && (l.rows < tools || l.bytes < margin) {
		err = cmp.Or(l.exec(`DELETE FROM definitions WHERE (server, origin, tool) IN
			(SELECT server, origin, tool FROM definitions WHERE state = $1 AND seen < $2)`, pinned, l.now.Add(-pinLife).UnixNano()), l.measure())
	}
	if err != nil {
		return nil, err
	}
	return storedOf(l.ctx, l.Conn, l.from)
}

func (l *listing) measure() error {
	var rows, bytes, ownRows, ownBytes int
	err := l.QueryRow(l.ctx, `SELECT count(*), coalesce(sum(size), 0), count(*) FILTER (WHERE own), coalesce(sum(size) FILTER (WHERE own), 0)
		FROM (SELECT size, server = $1 AND origin = $2 AS own FROM definitions) AS sizes`, l.from.Server, l.from.Origin).Scan(&rows, &bytes, &ownRows, &ownBytes)
	l.rows, l.bytes = min(maxDefinitions-rows, maxServerDefinitions-ownRows), min(maxDefinitionBytes-bytes, maxServerDefinitionBytes-ownBytes)
	return err
}

const ofTool = " WHERE server = $1 AND origin = $2 AND tool = $3"

// onTool runs a statement whose first parameters name a tool.
func (c *change) onTool(key PinKey, query string, more ...any) error {
	return c.exec(query, append([]any{key.Server, key.Origin, key.Tool}, more...)...)
}

func (l *listing) note(d Definition, known []stored) (found Comparison, err error) {
	state, settled := stateOf(known, d, l.now)
	found.Pinned = state == pinned
	if settled {
		return found, nil
	}
	key := PinKey{l.from, d.Tool}
	if len(known) == 0 {
		_, found.Pinned, err = l.insert(key, d, pinned)
		found.NoRoom = !found.Pinned
		return found, err
	}
	// A pin is in use for as long as its tool is listed in any form.
	err = l.onTool(key, "UPDATE definitions SET seen = $4"+ofTool+" AND state = 'pinned'", l.now.UnixNano())
	if err != nil || found.Pinned && !slices.ContainsFunc(known, func(s stored) bool { return s.state == changed }) {
		return found, err
	}
	l.moved = true
	err = cmp.Or(l.announce("definitions"),
		l.onTool(key, "UPDATE definitions SET state = CASE WHEN digest = $4 THEN $5 ELSE $6 END"+ofTool+" AND state != 'pinned'", d.Digest[:], changed, withdrawn))
	if err != nil || state != "" {
		return found, err
	}
	id, fits, err := l.insert(key, d, changed)
	found.NoRoom = !fits
	if err != nil || !fits {
		return found, err
	}
	if found.Change, err = loadChange(l.ctx, l.Conn, id); err != nil {
		return found, err
	}
	return found, l.onTool(key, "DELETE FROM definitions"+ofTool+" AND state = $4 AND digest NOT IN (SELECT digest FROM definitions"+ofTool+
		" AND state = $4 ORDER BY seen DESC LIMIT $5)", withdrawn, keptChanges)
}

func (l *listing) insert(key PinKey, d Definition, state string) (id string, fits bool, err error) {
	text := d.Text()
	if l.rows < 1 || l.bytes < len(text) {
		return "", false, nil
	}
	l.rows, l.bytes, id = l.rows-1, l.bytes-len(text), wire.NewID(l.now)
	return id, true, l.onTool(key, "INSERT INTO definitions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)", d.Digest[:], state, id, l.now.UnixNano(), len(text), text)
}
