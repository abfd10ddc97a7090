package state

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// toolLife is how long a tool is known after it was last listed.
	toolLife = 30 * 24 * time.Hour
	maxTools = 10_000
)

// Remember notes that tools were listed, and what the policy said of each. Past
// a bound, it notes no more.
func (s *Store) Remember(ctx context.Context, tools []*pb.KnownTool) error {
	for some := range slices.Chunk(tools, rowsAtOnce) {
		if err := s.remember(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) remember(ctx context.Context, tools []*pb.KnownTool) error {
	return s.write(ctx, false, func(c *change) error {
		var count int
		err := c.QueryRow(ctx, "SELECT count(*) FROM tools").Scan(&count)
		for _, t := range tools[:max(0, min(len(tools), maxTools-count))] {
			err = cmp.Or(err, c.exec("DELETE FROM tools WHERE server = $1 AND tool = $2", t.Server, t.Tool),
				c.exec("INSERT INTO tools VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
					t.Server, t.Tool, t.Policy, c.now.Add(toolLife).UnixNano(), t.Risk, t.Mode, strings.Join(t.Demands, "\n"), strings.Join(t.Aliases, "\n"), t.Revision, t.Cwd))
		}
		return err
	})
}

// Tools returns what [Store.Remember] has noted.
func (s *Store) Tools(ctx context.Context) ([]*pb.KnownTool, error) {
	return database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.KnownTool) error {
		t, demands, aliases := new(pb.KnownTool), "", ""
		err := row.Scan(&t.Server, &t.Tool, &t.Policy, &t.Risk, &t.Mode, &demands, &aliases, &t.Revision, &t.Cwd)
		*into, t.Demands, t.Aliases = t, lines(demands), lines(aliases)
		return err
	}, "SELECT server, tool, policy, risk, mode, demands, aliases, revision, cwd FROM tools")
}
