package state

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	maxMarks = 5000
	// markLife is how old a decision must be for its mark to make room for another.
	markLife = 90 * 24 * time.Hour
)

// ErrMarksFull refuses one more.
var ErrMarksFull = fmt.Errorf("%d decisions of the last 90 days are marked already: remove some marks", maxMarks)

// SetMark keeps a mark, in place of any other on its decision.
func (a Action) SetMark(m *pb.Mark) error {
	c := a.c
	var others int
	err := cmp.Or(
		a.RemoveMark(m.DecisionId),
		c.exec("DELETE FROM marks WHERE time < $1 AND time = (SELECT min(time) FROM marks) AND (SELECT count(*) FROM marks) >= $2", c.now.Add(-markLife).UnixNano(), maxMarks),
		c.QueryRow(c.ctx, "SELECT count(*) FROM marks").Scan(&others))
	if err != nil || others >= maxMarks {
		return cmp.Or(err, ErrMarksFull)
	}
	return c.exec("INSERT INTO marks VALUES ($1, $2, $3, $4, $5, $6, $7)", m.DecisionId, m.Time.AsTime().UnixNano(), m.Rule, m.Operator, m.Comment, m.TestCase, m.WhyNoTest)
}

// RemoveMark removes a decision's, if it has one.
func (a Action) RemoveMark(decision string) error {
	return a.c.exec("DELETE FROM marks WHERE decision = $1", decision)
}

func readMark(row database.Row, into **pb.Mark) error {
	m, at := new(pb.Mark), int64(0)
	err := row.Scan(&m.DecisionId, &at, &m.Rule, &m.Operator, &m.Comment, &m.TestCase, &m.WhyNoTest)
	*into, m.Time = m, timestamppb.New(time.Unix(0, at))
	return err
}

// Mark returns a decision's, or nil.
func (s *Store) Mark(ctx context.Context, decision string) (*pb.Mark, error) {
	found, err := database.Collect(ctx, s.db.Reader, readMark, "SELECT * FROM marks WHERE decision = $1", decision)
	return cmp.Or(found...), err
}

// Marks returns all, oldest decision first.
func (s *Store) Marks(ctx context.Context) ([]*pb.Mark, error) {
	return database.Collect(ctx, s.db.Reader, readMark, "SELECT * FROM marks ORDER BY time")
}

// MarkedRules returns the rule of each marked decision since a time.
func (s *Store) MarkedRules(ctx context.Context, since time.Time) ([]string, error) {
	return database.Collect(ctx, s.db.Reader, database.Column[string], "SELECT rule FROM marks WHERE time >= $1", since.UnixNano())
}
