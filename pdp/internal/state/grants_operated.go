package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/approver"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// releaseGranted closes the caller's other pending approvals that grants now answer. Their
// calls are decided again, so a grant that has ended by then lets none pass.
func (c *change) releaseGranted(given *pb.Approval) error {
	caller := NewKey(given.Caller)
	ids, err := database.Collect(c.ctx, c.Conn, database.Column[string],
		"SELECT id FROM approvals WHERE open = true AND ends > $1 AND caller = $2 AND state = $3 AND id != $4", c.now.UnixNano(), caller[:], pb.ApprovalPending, given.Id)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = c.releaseIfGranted(ids[i], given)
	}
	return err
}

func (c *change) releaseIfGranted(id string, given *pb.Approval) error {
	a, err := loadOne(c.ctx, c.Conn, c.now, id)
	if err != nil || a.Kind != given.Kind || a.Server != given.Server || a.Tool != given.Tool || len(a.Questions) == 0 || approver.CheckGrant(a) != nil {
		return err
	}
	grant, err := c.granted(Subject{a.Caller, a.Server, a.Tool}, &Ask{Kind: a.Kind, Questions: a.Questions})
	if grant == nil {
		return err
	}
	return c.closeByGrant(a, grant)
}

func (c *change) closeByGrant(a, grant *pb.Approval) error {
	a.State = pb.ApprovalGranted
	a.GrantedBy = grant.Approvers
	return c.save(a, false)
}

// Grants returns those in force, oldest first.
func (s *Store) Grants(ctx context.Context) ([]*pb.Grant, error) {
	return grantsAt(ctx, s.db.Reader, s.now())
}

func grantsAt(ctx context.Context, q database.Conn, now time.Time) (grants []*pb.Grant, _ error) {
	rows, err := database.Collect(ctx, q, func(row database.Row, into **pb.Grant) error {
		g, ends, question := new(pb.Grant), int64(0), ""
		err := row.Scan(&g.ApprovalId, &g.Caller, &g.Server, &g.Tool, &g.Kind, &g.Operator, &ends, &question)
		g.Until = timestamppb.New(time.Unix(0, ends))
		if rule, _, _ := strings.Cut(question, " "); rule != "" {
			g.Rules = []string{rule}
		}
		*into = g
		return err
	}, "SELECT approval, caller, server, tool, kind, approver, ends, coalesce(rule, '') FROM grants WHERE ends > $1 ORDER BY approval, rule", now.UnixNano())
	for _, g := range rows {
		if last := len(grants) - 1; last >= 0 && grants[last].ApprovalId == g.ApprovalId {
			grants[last].Rules = slices.Compact(append(grants[last].Rules, g.Rules...))
		} else {
			grants = append(grants, g)
		}
	}
	return grants, err
}

// ErrNoGrant means that there is none to end.
var ErrNoGrant = errors.New("there is no such grant, or it has ended")

// EndGrant removes the grant that came with an approval, and returns it.
func (a Action) EndGrant(approval string) (*pb.Grant, error) {
	grants, err := grantsAt(a.c.ctx, a.c.Conn, a.c.now)
	at := slices.IndexFunc(grants, func(g *pb.Grant) bool { return g.ApprovalId == approval })
	if err != nil || at < 0 {
		return nil, cmp.Or(err, ErrNoGrant)
	}
	return grants[at], a.c.exec("DELETE FROM grants WHERE approval = $1", approval)
}
