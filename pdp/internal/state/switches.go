package state

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Switches is the operators' switches at one moment, by tool, the newest first.
type Switches map[string][]*pb.Switch

// Find returns the switch that counts for a subject, or nil.
func (all Switches) Find(subject Subject, now time.Time) *pb.Switch {
	for _, s := range all[subject.Tool] {
		if (s.Server == nil || *s.Server == subject.Server) && (s.Caller == nil || *s.Caller == subject.Caller) && !ended(s, now) {
			return s
		}
	}
	return nil
}

func ended(s *pb.Switch, now time.Time) bool { return s.Until != nil && !now.Before(s.Until.AsTime()) }

// anyEnded reports whether the time of a switch has run out.
func (all Switches) anyEnded(now time.Time) bool {
	for _, switches := range all {
		if slices.ContainsFunc(switches, func(s *pb.Switch) bool { return ended(s, now) }) {
			return true
		}
	}
	return false
}

// Switches returns those that this process has seen, without a query. Another
// process's show after the next [Store.Refresh], which the store does by itself.
func (s *Store) Switches() Switches { return *s.switches.Load() }

func (s *Store) loadSwitches(ctx context.Context) (Switches, error) {
	list, err := database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.Switch) error {
		var ends *int64
		s := new(pb.Switch)
		err := row.Scan(&s.Tool, &s.Server, &s.Caller, &s.Enabled, &ends, &s.Operator)
		if *into = s; ends != nil {
			s.Until = timestamppb.New(time.Unix(0, *ends))
		}
		return err
	}, "SELECT tool, server, caller, enabled, ends, operator FROM switches WHERE ends IS NULL OR ends > $1 ORDER BY id DESC", s.now().UnixNano())
	all := Switches{}
	for _, one := range list {
		all[one.Tool] = append(all[one.Tool], one)
	}
	return all, err
}

// Switch sets a switch durably. Disabling a tool also ends its grants.
func (s *Store) Switch(ctx context.Context, to *pb.Switch) error {
	if err := s.write(ctx, true, func(c *change) error { return c.setSwitch(to) }); err != nil {
		return err
	}
	return s.Refresh(ctx)
}

func (c *change) setSwitch(to *pb.Switch) error {
	const covered = " WHERE tool = $1 AND (server = $2 OR $2 IS NULL) AND (caller = $3 OR $3 IS NULL)"
	var ends *int64
	var errSwitches, errGrants error
	if to.Until != nil {
		ends = new(to.Until.AsTime().UnixNano())
	} else { // the older ones that it covers can never count again
		errSwitches = c.exec("DELETE FROM switches"+covered, to.Tool, to.Server, to.Caller)
	}
	if !to.Enabled {
		errGrants = c.exec("DELETE FROM grants"+covered+" AND kind = 'tool'", to.Tool, to.Server, to.Caller)
	}
	return cmp.Or(errSwitches, errGrants, c.announce("switches"),
		c.exec("INSERT INTO switches VALUES ((SELECT coalesce(max(id), 0) + 1 FROM switches), $1, $2, $3, $4, $5, $6)",
			to.Tool, to.Server, to.Caller, to.Enabled, ends, to.Operator))
}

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
				c.exec("INSERT INTO tools VALUES ($1, $2, $3, $4, $5, $6, $7)",
					t.Server, t.Tool, t.Policy, c.now.Add(toolLife).UnixNano(), t.Risk, t.Mode, strings.Join(t.Demands, "\n")))
		}
		return err
	})
}

// Tools returns what [Store.Remember] has noted.
func (s *Store) Tools(ctx context.Context) ([]*pb.KnownTool, error) {
	return database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.KnownTool) error {
		t, demands := new(pb.KnownTool), ""
		err := row.Scan(&t.Server, &t.Tool, &t.Policy, &t.Risk, &t.Mode, &demands)
		*into, t.Demands = t, strings.FieldsFunc(demands, func(r rune) bool { return r == '\n' })
		return err
	}, "SELECT server, tool, policy, risk, mode, demands FROM tools")
}
