package admin

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A stop or a switch may name what has yet to call, so none is refused for its names. But a typo must not pass for one that holds.

const caveatUnread = "The audit log cannot be read to see whether any call fits."

// stopCaveat is empty if a stop would have halted a recent call.
func (s *Service) stopCaveat(ctx context.Context, stop *pb.Stop) string {
	if proto.Size(&pb.Stop{Caller: stop.Caller, Session: stop.Session, Server: stop.Server}) == 0 {
		return ""
	}
	request := &pb.ListAuditRequest{Session: stop.GetSession()}
	if haltsAnonymous := switches.Halts(&pb.Stop{Caller: stop.Caller}, "", "", ""); !haltsAnonymous {
		request.Caller = stop.GetCaller()
	}
	halted, err := s.findRecent(ctx, request, func(r *pb.AuditRecord) bool {
		return switches.Halts(stop, r.Caller, r.Session, r.Server)
	})
	switch {
	case err != nil:
		return caveatUnread
	case halted == nil:
		return "None of the last day's newest calls fits, so the stop may match nothing."
	default:
		return ""
	}
}

// switchCaveat is empty unless a switch is for a caller that has made no recent call.
func (s *Service) switchCaveat(ctx context.Context, to *pb.Switch) string {
	const caveat = "No caller with that ID has made a call in the last day, so the switch may match nothing."
	if to.GetCaller() == "" {
		return ""
	}
	own, err := s.findRecent(ctx, &pb.ListAuditRequest{Caller: *to.Caller}, func(*pb.AuditRecord) bool { return true })
	if err != nil {
		return caveatUnread
	}
	if own != nil {
		return ""
	}
	alike, _ := s.findRecent(ctx, new(pb.ListAuditRequest), func(r *pb.AuditRecord) bool { return strings.EqualFold(r.Caller, *to.Caller) }) // it is only a hint
	if alike == nil {
		return caveat
	}
	return caveat + " Did you mean '" + alike.Caller + "'?"
}

// findRecent returns a decision that fits, among the newest of the last day that a request chooses, or nil.
func (s *Service) findRecent(ctx context.Context, request *pb.ListAuditRequest, fits func(*pb.AuditRecord) bool) (found *pb.AuditRecord, _ error) {
	const searched = 10_000
	request.Kind = audit.Decision
	request.Since = timestamppb.New(time.Now().Add(-24 * time.Hour))
	request.Last = searched
	errFound := errors.New("found")
	err := s.Audit.List(ctx, request, func(next *pb.ListAuditResponse) error {
		if !fits(next.Record) {
			return nil
		}
		found = next.Record
		return errFound
	})
	if found != nil {
		return found, nil
	}
	return nil, err
}
