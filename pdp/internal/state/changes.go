package state

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Changes is the tools whose last listed definition is not their pin, at one moment.
type Changes struct {
	// Version changes whenever an earlier [Comparison] may no longer hold.
	Version int64
	Tools   map[PinKey]bool
}

// Changes returns those that this process has seen, without a query.
func (s *Store) Changes() *Changes { return s.changes.Load() }

func (s *Store) loadChanges(ctx context.Context) error {
	keys, err := database.Collect(ctx, s.db.Reader, func(row database.Row, key *PinKey) error { return row.Scan(&key.Server, &key.Origin, &key.Tool) },
		"SELECT server, origin, tool FROM definitions WHERE state = $1", changed)
	if err != nil {
		return err
	}
	loaded := &Changes{s.Changes().Version + 1, map[PinKey]bool{}}
	for _, key := range keys {
		loaded.Tools[key] = true
	}
	s.changes.Store(loaded)
	return nil
}

// Differs reports whether a tool's last listed definition is not its pin, or the one
// with a digest is not. The digest may be nil.
func (s *Store) Differs(ctx context.Context, key PinKey, digest []byte) (differs bool, err error) {
	err = s.db.Reader.QueryRow(ctx, "SELECT count(*) FILTER (WHERE state = $4) > 0 OR $7 AND count(*) FILTER (WHERE state = $5 AND digest = $6) = 0 "+
		"FROM definitions"+ofTool, key.Server, key.Origin, key.Tool, changed, pinned, digest, digest != nil).Scan(&differs)
	return differs, err
}

// ErrNoChange means that an ID names no change.
var ErrNoChange = errors.New("there is no such change")

// ChangeIDs returns those of the changes that are not withdrawn, or of all, oldest first.
func (s *Store) ChangeIDs(ctx context.Context, all bool) ([]string, error) {
	return database.Collect(ctx, s.db.Reader, database.Column[string],
		"SELECT id FROM definitions WHERE state = $1 OR $2 AND state = $3 ORDER BY seen, tool", changed, all, withdrawn)
}

// Change returns one change.
func (s *Store) Change(ctx context.Context, id string) (*pb.ToolChange, error) {
	return loadChange(ctx, s.db.Reader, id)
}

func loadChange(ctx context.Context, q database.Conn, id string) (*pb.ToolChange, error) {
	var seen int64
	c := &pb.ToolChange{Id: id}
	err := q.QueryRow(ctx, `SELECT server, origin, tool, pin.body, other.body, other.seen, other.state = $3
		FROM definitions AS other JOIN definitions AS pin USING (server, origin, tool) WHERE other.id = $1 AND other.state != $2 AND pin.state = $2`,
		id, pinned, withdrawn).Scan(&c.Server, &c.Origin, &c.Tool, &c.PinnedJson, &c.ChangedJson, &seen, &c.Withdrawn)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNoChange
	}
	c.Seen = timestamppb.New(time.Unix(0, seen))
	return c, err
}

// Accept makes a change its tool's pin. If the server has listed yet another
// definition since, that one is still a change.
func (a Action) Accept(id string) (*pb.ToolChange, error) {
	c := a.c
	accepted, err := loadChange(c.ctx, c.Conn, id)
	if err != nil {
		return nil, err
	}
	key := PinKey{ServerID{accepted.Server, accepted.Origin}, accepted.Tool}
	return accepted, cmp.Or(
		c.onTool(key, "DELETE FROM definitions"+ofTool+" AND state != $4 AND id != $5", changed, id),
		c.onTool(key, "UPDATE definitions SET state = $4, seen = $6"+ofTool+" AND id = $5", pinned, id, c.now.UnixNano()),
		c.announce("definitions"),
		c.announce("switches")) // those who watch the switches are the ones who must list again
}

// Pin returns the pinned definition of a tool with its masks, or "".
func (s *Store) Pin(ctx context.Context, key PinKey) (string, error) {
	found, err := database.Collect(ctx, s.db.Reader, database.Column[string], "SELECT body FROM definitions"+ofTool+" AND state = $4", key.Server, key.Origin, key.Tool, pinned)
	return cmp.Or(found...), err
}

// Origins returns those of the servers with no name that have a pin.
func (s *Store) Origins(ctx context.Context) ([]string, error) {
	return database.Collect(ctx, s.db.Reader, database.Column[string], "SELECT DISTINCT origin FROM definitions WHERE origin != ''")
}
