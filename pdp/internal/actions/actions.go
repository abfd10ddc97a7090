// Package actions carries out what people do to the state, each with its record in the audit log.
package actions

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Recorder changes a state that other processes share. It is safe for concurrent use.
type Recorder struct {
	State *state.Store
	Audit *audit.Log
	Log   *slog.Logger

	refusals refusalLimits
}

// Act is the one way in which an operator changes the state. The change commits
// together with the record that do returns, which then moves to the audit log.
func (s *Recorder) Act(ctx context.Context, operator string, do func(state.Action) (*pb.AuditRecord, error)) error {
	s.Flush(ctx) // so that what led to the action comes before it in the log
	err := s.State.Act(ctx, func(a state.Action) (*pb.AuditRecord, error) {
		r, err := do(a)
		if err != nil {
			return nil, err
		}
		now := time.Now()
		r.Kind, r.Id, r.Time, r.Approvers = audit.Admin, wire.NewID(now), timestamppb.New(now), []string{operator}
		return audit.Masked(r), nil
	})
	if err != nil {
		return err
	}
	if err := s.LogActions(context.WithoutCancel(ctx)); err != nil {
		s.Log.Warn("the action's record stays in the state until the audit log can be written", "cause", err)
	}
	return nil
}

// LogActions moves the records of actions to the audit log, also those that another process has left.
func (s *Recorder) LogActions(ctx context.Context) error {
	records, err := s.State.Unlogged(ctx)
	for i := 0; i < len(records) && err == nil; i++ {
		if err = s.Audit.AddAction(ctx, records[i]); err == nil {
			err = s.State.Logged(ctx, records[i].Id)
		}
	}
	return err
}

// FlushAll writes all that waits to be in the log.
func (s *Recorder) FlushAll(ctx context.Context) error {
	err := s.Audit.Flush(ctx)
	if errors.Is(err, database.ErrLocked) {
		s.Log.Warn("the newest records are not in the audit log yet", "because", err)
		return err
	}
	return errors.Join(err, s.LogActions(ctx))
}

// Flush gives the records that this process has queued a moment to be written. A log that is
// full or slow can still be read.
func (s *Recorder) Flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = s.FlushAll(ctx)
}

// Answer is the one way in which an answer is taken, whatever its channel.
func (s *Recorder) Answer(ctx context.Context, answer state.Answer) (a *pb.Approval, err error) {
	err = s.Act(ctx, answer.Operator, func(act state.Action) (_ *pb.AuditRecord, err error) {
		if a, err = act.Answer(answer); err != nil {
			return nil, err
		}
		return answerRecord(a, answer), nil
	})
	if errors.Is(err, state.ErrNotAllowed) || errors.Is(err, state.ErrNotPending) {
		s.refusedAnswer(ctx, answer, err)
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (s *Recorder) refusedAnswer(ctx context.Context, answer state.Answer, cause error) {
	r := &pb.AuditRecord{ApprovalId: answer.ID}
	if a, err := s.State.Approval(ctx, answer.ID); err == nil {
		r = answerRecord(a, answer)
	}
	r.Reason = cause.Error()
	s.Refused(ctx, answer.Operator, r)
}

func answerRecord(a *pb.Approval, answer state.Answer) *pb.AuditRecord {
	r := &pb.AuditRecord{Action: "deny", ApprovalId: a.Id, Caller: a.Caller, Session: a.Session, Server: a.Server, Tool: a.Tool, Reason: answer.Comment}
	r.CallKind = a.Kind
	if a.Kind == pb.KindEnable {
		r.CallKind = pb.KindTool
	}
	if answer.Approve {
		r.Action = "approve"
	}
	if answer.Grant > 0 {
		r.Reason = strings.TrimSuffix(fmt.Sprintf("granted for %v: %s", answer.Grant, answer.Comment), ": ")
	}
	return r
}
