package state

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Action is the transaction in which an operator changes the state.
type Action struct{ c *change }

// Act commits an action durably with the record that do returns, or neither. The audit log may
// be another database, so the record waits among [Store.Unlogged] until it is there.
func (s *Store) Act(ctx context.Context, do func(Action) (*pb.AuditRecord, error)) error {
	err := s.write(ctx, true, func(c *change) error {
		record, err := do(Action{c})
		if err != nil {
			return err
		}
		body, err := proto.Marshal(record)
		if err != nil {
			return err
		}
		return c.exec("INSERT INTO actions VALUES ($1, $2)", record.GetId(), body)
	})
	if err == nil {
		_, _ = s.look(ctx) // so that this process follows at once; if it fails, the feed tries again
	}
	return err
}

// Unlogged returns the records of actions that may not be in the audit log yet, oldest first.
func (s *Store) Unlogged(ctx context.Context) ([]*pb.AuditRecord, error) {
	return database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.AuditRecord) error {
		var body []byte
		if err := row.Scan(&body); err != nil {
			return err
		}
		*into = new(pb.AuditRecord)
		return proto.Unmarshal(body, *into)
	}, "SELECT record FROM actions ORDER BY id")
}

// Logged lets go of a record that is in the audit log.
func (s *Store) Logged(ctx context.Context, id string) error {
	return s.write(ctx, false, func(c *change) error { return c.exec("DELETE FROM actions WHERE id = $1", id) })
}
