package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Switches is the operators' switches at one moment.
type Switches struct {
	// All has the newest first.
	All []*pb.Switch
	// Stops has the oldest first.
	Stops []*pb.Stop
	// These hold places in All.
	byName map[string][]int
	globs  []int
}

// Find returns the switch that counts for a subject whose tool has some aliases, or nil.
//
// To enable a glob only takes back earlier globs. Otherwise the undoing of `disable '*'`
// would enable all that the policy or an operator has disabled by name.
func (all *Switches) Find(subject Subject, aliases []string, now time.Time) *pb.Switch {
	newest := len(all.All)
	first := func(places []int) int {
		for _, i := range places {
			if s := all.All[i]; (s.Caller == nil || *s.Caller == subject.Caller) && !ended(s, now) && switches.Names(s, subject.Server, subject.Tool, aliases) {
				return i
			}
		}
		return len(all.All)
	}
	if i := first(all.globs); i < newest && !all.All[i].Enabled {
		newest = i
	}
	newest = min(newest, first(all.byName[subject.Tool]))
	for _, alias := range aliases {
		newest = min(newest, first(all.byName[alias]))
	}
	if newest == len(all.All) {
		return nil
	}
	return all.All[newest]
}

func ended(s *pb.Switch, now time.Time) bool { return s.Until != nil && !now.Before(s.Until.AsTime()) }

// anyEnded reports whether the time of a switch has run out.
func (all *Switches) anyEnded(now time.Time) bool {
	return slices.ContainsFunc(all.All, func(s *pb.Switch) bool { return ended(s, now) })
}

// Switches returns those that this process has seen, without a query. Another
// process's show after the next [Store.Refresh], which the store does by itself.
func (s *Store) Switches() *Switches { return s.switches.Load() }

func (s *Store) loadSwitches(ctx context.Context) (*Switches, error) {
	list, err := database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.Switch) error {
		var ends *int64
		s := new(pb.Switch)
		err := row.Scan(&s.Tool, &s.Server, &s.Caller, &s.Enabled, &ends, &s.Operator)
		*into = s
		if ends != nil {
			s.Until = timestamppb.New(time.Unix(0, *ends))
		}
		return err
	}, "SELECT tool, server, caller, enabled, ends, operator FROM switches WHERE ends IS NULL OR ends > $1 ORDER BY id DESC", s.now().UnixNano())
	stops, errStops := loadStops(ctx, s.db.Reader)
	all := &Switches{Stops: stops, byName: map[string][]int{}}
	for i, one := range list {
		switch {
		case !toolglob.Is(one.Tool):
			all.byName[one.Tool] = append(all.byName[one.Tool], len(all.All))
		case !one.Enabled || slices.ContainsFunc(list[i:], func(older *pb.Switch) bool { return !older.Enabled && toolglob.Is(older.Tool) }):
			all.globs = append(all.globs, len(all.All))
		default: // it has nothing to take back
			continue
		}
		all.All = append(all.All, one)
	}
	return all, cmp.Or(err, errStops)
}

// Switch sets a switch. Disabling a tool also ends its grants.
func (a Action) Switch(to *pb.Switch) error {
	var ends *int64
	var errSwitches, errGrants error
	if to.Until != nil {
		ends = new(to.Until.AsTime().UnixNano())
	} else { // the older ones that it covers can never count again
		errSwitches = a.c.exec("DELETE FROM switches WHERE tool = $1 AND (server = $2 OR $2 IS NULL) AND (caller = $3 OR $3 IS NULL)", to.Tool, to.Server, to.Caller)
	}
	if !to.Enabled {
		errGrants = a.c.endGrants(to)
	}
	return cmp.Or(errSwitches, errGrants, a.c.announce("switches"),
		a.c.exec("INSERT INTO switches VALUES ((SELECT coalesce(max(id), 0) + 1 FROM switches), $1, $2, $3, $4, $5, $6)",
			to.Tool, to.Server, to.Caller, to.Enabled, ends, to.Operator))
}

// ErrNoSwitch means that there is none to remove.
var ErrNoSwitch = errors.New("there is no such switch, or it has ended")

// RemoveSwitch removes those that are the same in all but their operator.
func (a Action) RemoveSwitch(s *pb.Switch) error {
	var ends *int64
	if s.Until != nil {
		ends = new(s.Until.AsTime().UnixNano())
	}
	removed, err := a.c.Affect(a.c.ctx, `DELETE FROM switches WHERE tool = $1 AND server IS NOT DISTINCT FROM $2 AND caller IS NOT DISTINCT FROM $3
		AND enabled = $4 AND ends IS NOT DISTINCT FROM $5 AND (ends IS NULL OR ends > $6)`, s.Tool, s.Server, s.Caller, s.Enabled, ends, a.c.now.UnixNano())
	if err != nil || removed == 0 {
		return cmp.Or(err, ErrNoSwitch)
	}
	return a.c.announce("switches")
}
