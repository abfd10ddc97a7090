package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Ask is a call's need of an approval.
type Ask struct {
	// Digest stands for all that an approval is bound to.
	Digest  Key
	Session string
	// Decision is the ID of the one that asks.
	Decision string
	// Grantable says that grants of all the Questions, for calls of this Kind, will do.
	Questions []string
	Kind      string
	Grantable bool
	// Timeout is how long a new approval is pending, and New returns its content.
	Timeout time.Duration
	New     func() *pb.Approval
}

// Bounds on the approvals that are pending, or answered and not yet taken up.
const (
	maxOpen      = 5000
	maxOpenBytes = 256 << 20
)

// ErrFull means that a call's approval finds no room.
var ErrFull = errors.New("too many calls are waiting for approval")

// ask takes up the answer to a call's approval. If there is none, it finds or
// makes a pending one, so that equal calls share one question.
func (c *change) ask(subject Subject, ask *Ask) (Outcome, error) {
	found, err := load(c.ctx, c.Conn, c.now, "open AND digest = $1 AND ends > $2", ask.Digest[:], c.now.UnixNano())
	if err != nil {
		return Outcome{}, err
	}
	if len(found) > 0 && found[0].State != pb.ApprovalPending {
		a := found[0]
		if a.State == pb.ApprovalApproved {
			a.State = pb.ApprovalUsed
			a.LastDecision = &pb.LastDecision{Id: ask.Decision, Effect: pb.EffectAllow}
		}
		return Outcome{Approval: a}, c.save(a, false)
	}
	if ask.Grantable {
		grant, err := c.granted(subject, ask)
		if grant != nil && len(found) > 0 { // nobody need answer that one now
			found[0].LastDecision = &pb.LastDecision{Id: ask.Decision, Effect: pb.EffectAllow}
			err = c.closeByGrant(found[0], grant)
		}
		if grant != nil || err != nil {
			return Outcome{Approval: grant, Granted: true}, err
		}
	}
	if len(found) > 0 {
		return Outcome{Approval: found[0]}, nil
	}
	a, err := c.create(ask)
	return Outcome{Approval: a, Created: true}, err
}

// prepare does for a new approval what needs no lock, so that neither long arguments nor a
// caller that keeps asking past its share hold others up.
func (s *Store) prepare(ctx context.Context, subject Subject, ask Ask) (*Ask, error) {
	c := change{Conn: s.db.Reader, ctx: ctx, now: s.now()}
	if ask.Grantable {
		if grant, err := c.granted(subject, &ask); grant != nil || err != nil {
			return &ask, err
		}
	}
	a := ask.New()
	ask.New = func() *pb.Approval { return a }
	return &ask, c.checkRoom(NewKey(a.Caller), proto.Size(a))
}

func (c *change) create(ask *Ask) (*pb.Approval, error) {
	a := ask.New()
	a.State, a.Created, a.Deadline = pb.ApprovalPending, timestamppb.New(c.now), timestamppb.New(c.now.Add(ask.Timeout))
	caller, size := NewKey(a.Caller), proto.Size(a)
	if err := c.checkRoom(caller, size); err != nil {
		return nil, err
	}
	if err := c.exec("INSERT INTO approvals VALUES ($1, $2, '', true, 0, 0, $3, $4, $5)", a.Id, ask.Digest[:], size, []byte{0}, caller[:]); err != nil {
		return nil, err
	}
	return a, c.save(a, true)
}

// checkRoom lets no caller hold more than is still free, in number or in bytes. So one
// alone gets half, and leaves the next half of the rest.
func (c *change) checkRoom(caller Key, size int) error {
	var count, bytes, ownCount, ownBytes int
	err := c.QueryRow(c.ctx, `SELECT count(*), coalesce(sum(size), 0), count(*) FILTER (WHERE caller = $2), coalesce(sum(size) FILTER (WHERE caller = $2), 0)
		FROM approvals WHERE open = true AND ends > $1`, c.now.UnixNano(), caller[:]).Scan(&count, &bytes, &ownCount, &ownBytes)
	if err == nil && (ownCount+1 > maxOpen-count || ownBytes+size > maxOpenBytes-bytes) {
		return fmt.Errorf("%w: the caller has %d with %d MiB, all callers have %d of %d with %d of %d MiB, and none may have more than is still free",
			ErrFull, ownCount, ownBytes>>20, count, maxOpen, bytes>>20, maxOpenBytes>>20)
	}
	return err
}

// keptArgs is the most bytes of arguments that an approval keeps once it has ended.
const keptArgs = 4 << 10

// save stores an approval. It is open while a call can still take it up.
func (c *change) save(a *pb.Approval, open bool) error {
	if !open && len(a.ArgsJson) > keptArgs && !a.ArgsCut {
		a.ArgsCut = true
		a.ArgsJson = abridge.JSON(a.ArgsJson, keptArgs)
	}
	body, err := proto.Marshal(a)
	if err != nil {
		return err
	}
	return cmp.Or(c.announce("approvals"),
		c.exec("UPDATE approvals SET state = $1, open = $2, ends = $3, body = $4, version = (SELECT approvals FROM versions) WHERE id = $5",
			a.State, open, a.Deadline.AsTime().UnixNano(), body, a.Id))
}

// load returns approvals in the state that they have at a time.
func load(ctx context.Context, q database.Conn, now time.Time, where string, args ...any) ([]*pb.Approval, error) {
	return database.Collect(ctx, q, func(row database.Row, into **pb.Approval) error {
		var body []byte
		a := new(pb.Approval)
		if err := row.Scan(&body); err != nil {
			return err
		}
		if err := proto.Unmarshal(body, a); err != nil {
			return err
		}
		if lapsed := lapses[a.State]; lapsed != "" && !now.Before(a.Deadline.AsTime()) {
			a.State = lapsed
		}
		*into = a
		return nil
	}, "SELECT body FROM approvals WHERE "+where, args...)
}

var lapses = map[string]string{pb.ApprovalPending: pb.ApprovalTimeout, pb.ApprovalApproved: pb.ApprovalExpired}

// closeLapsed records the end of some approvals whose time is up. The feed then looks for more.
func (c *change) closeLapsed() error {
	lapsed, err := load(c.ctx, c.Conn, c.now, "open = true AND ends <= $1 LIMIT $2", c.now.UnixNano(), rowsAtOnce)
	for _, a := range lapsed {
		err = cmp.Or(err, c.save(a, false))
	}
	return err
}

// ErrNoApproval means that an ID names no approval.
var ErrNoApproval = errors.New("there is no such approval")

func loadOne(ctx context.Context, q database.Conn, now time.Time, id string) (*pb.Approval, error) {
	found, err := load(ctx, q, now, "id = $1", id)
	if len(found) == 0 && err == nil {
		err = ErrNoApproval
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Approval returns one approval.
func (s *Store) Approval(ctx context.Context, id string) (*pb.Approval, error) {
	return loadOne(ctx, s.db.Reader, s.now(), id)
}

// ApprovalIDs returns those of the pending approvals, or of all, oldest first.
func (s *Store) ApprovalIDs(ctx context.Context, all bool) ([]string, error) {
	return database.Collect(ctx, s.db.Reader, database.Column[string],
		"SELECT id FROM approvals WHERE $1 OR state = $2 AND ends > $3 ORDER BY id", all, pb.ApprovalPending, s.now().UnixNano())
}

// Dismiss keeps any later call from taking an approval up. It cancels one that is
// pending or approved.
func (s *Store) Dismiss(ctx context.Context, id string) error { return s.Conclude(ctx, id, nil) }

// Conclude is Dismiss for a call that has got another decision. The approval keeps the first such.
func (s *Store) Conclude(ctx context.Context, id string, d *pb.DecideResponse) error {
	return s.write(ctx, false, func(c *change) error {
		found, err := load(ctx, c.Conn, c.now, "id = $1 AND (open OR $2 AND state IN ($3, $4))", id, d != nil, pb.ApprovalCancelled, pb.ApprovalGranted)
		if len(found) == 0 {
			return err
		}
		a := found[0]
		if lapses[a.State] != "" {
			a.State = pb.ApprovalCancelled
		}
		if d != nil && a.LastDecision == nil {
			a.LastDecision = &pb.LastDecision{Id: d.Id, Effect: d.Effect}
			if d.Effect == pb.EffectDeny { // only then is it masked
				a.LastDecision.Reason = d.Reason
			}
		}
		return c.save(a, false)
	})
}
