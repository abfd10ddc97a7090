package state

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ErrNoStop means that there is none to lift.
var ErrNoStop = errors.New("there is no such stop")

// FindStop returns the oldest that halts a call, or nil. The subject's tool does not matter.
func FindStop(stops []*pb.Stop, subject Subject, session string) *pb.Stop {
	for _, stop := range stops {
		if switches.Halts(stop, subject.Caller, session, subject.Server) {
			return stop
		}
	}
	return nil
}

func loadStops(ctx context.Context, q database.Conn) ([]*pb.Stop, error) {
	return database.Collect(ctx, q, func(row database.Row, into **pb.Stop) error {
		stop, since := new(pb.Stop), int64(0)
		err := row.Scan(&stop.Caller, &stop.Session, &stop.Server, &stop.Operator, &stop.Comment, &since)
		stop.Since = timestamppb.New(time.Unix(0, since))
		*into = stop
		return err
	}, "SELECT * FROM stops ORDER BY since")
}

// findStop sees one that this process has not yet, so that no approval is made after it.
func (c *change) findStop(subject Subject, session string) (*pb.Stop, error) {
	stops, err := loadStops(c.ctx, c.Conn)
	return FindStop(stops, subject, session), err
}

// Stop puts one in force, in place of any with the same selector. It returns how many approvals it has withdrawn.
func (a Action) Stop(stop *pb.Stop) (withdrawn int, err error) {
	c := a.c
	stop.Since = timestamppb.New(c.now)
	if err := a.Resume(stop); err != nil && !errors.Is(err, ErrNoStop) {
		return 0, err
	}
	err = c.exec("INSERT INTO stops VALUES ($1, $2, $3, $4, $5, $6)", stop.Caller, stop.Session, stop.Server, stop.Operator, stop.Comment, c.now.UnixNano())
	if err != nil {
		return 0, err
	}
	open, err := load(c.ctx, c.Conn, c.now, "open = true AND ends > $1", c.now.UnixNano())
	for _, approval := range open {
		if lapses[approval.State] != "" && switches.Halts(stop, approval.Caller, approval.Session, approval.Server) {
			approval.State = pb.ApprovalCancelled
			err = cmp.Or(err, c.save(approval, false))
			withdrawn++
		}
	}
	return withdrawn, err
}

// Resume lifts the stop with the same selector, or for nil all.
func (a Action) Resume(stop *pb.Stop) error {
	where, args := "true", []any(nil)
	if stop != nil {
		where = "caller IS NOT DISTINCT FROM $1 AND session IS NOT DISTINCT FROM $2 AND server IS NOT DISTINCT FROM $3"
		args = []any{stop.Caller, stop.Session, stop.Server}
	}
	lifted, err := a.c.Affect(a.c.ctx, "DELETE FROM stops WHERE "+where, args...)
	if err = cmp.Or(err, a.c.announce("switches")); err == nil && lifted == 0 {
		return ErrNoStop
	}
	return err
}
