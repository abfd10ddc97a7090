package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// timelineSide is how many records a timeline has on each side of its time, and budgetSide in how many budgets are looked for.
	timelineSide, budgetSide = 8, 100
	maxSessionRows           = 50
)

// GetSession reads the memory and the budgets as they are now, whatever the time.
func (s *Service) GetSession(ctx context.Context, request *pb.GetSessionRequest) (*pb.GetSessionResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	if request.GetSession() == "" {
		return nil, status.Error(codes.InvalidArgument, "the request names no session")
	}
	s.Flush(ctx)
	search := &pb.SearchAuditRequest{Session: request.Session, Caller: request.GetCaller(), Start: cmp.Or(request.Time, timestamppb.Now()), PageSize: budgetSide}
	before, errBefore := s.Audit.SearchEntries(ctx, search)
	search.Forward = true
	after, errAfter := s.Audit.SearchEntries(ctx, search)
	response := &pb.GetSessionResponse{Caller: request.GetCaller()}
	if i := slices.IndexFunc(before, isDecision); request.Caller == nil && i >= 0 {
		response.Caller = before[i].Record.Caller
	}
	ofOthers := func(e audit.Entry) bool { return isDecision(e) && e.Record.Caller != response.Caller }
	before, after = slices.DeleteFunc(before, ofOthers), slices.DeleteFunc(after, ofOthers)
	for _, e := range slices.Concat(before[:min(len(before), timelineSide)], after[:min(len(after), timelineSide)]) {
		response.Timeline = append(response.Timeline, e.Record)
	}
	slices.SortStableFunc(response.Timeline, func(a, b *pb.AuditRecord) int { return a.Time.AsTime().Compare(b.Time.AsTime()) })
	err := cmp.Or(errBefore, errAfter, s.addMemory(ctx, response, request.Session), s.addBudgets(ctx, response, slices.Concat(before, after)))
	return response, Status(err)
}

func isDecision(e audit.Entry) bool { return e.Record.Kind == audit.Decision }

// errEnough ends a listing.
var errEnough = errors.New("there are more than are shown")

// collect returns what adds each different row to a list, until that is full.
func collect[T proto.Message](list *[]T, more *bool) func(T) error {
	return func(row T) error {
		if slices.ContainsFunc(*list, func(other T) bool { return proto.Equal(row, other) }) {
			return nil
		}
		if len(*list) == maxSessionRows {
			*more = true
			return errEnough
		}
		*list = append(*list, row)
		return nil
	}
}

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (s *Service) addMemory(ctx context.Context, to *pb.GetSessionResponse, session string) error {
	add := collect(&to.Memory, &to.MoreMemory)
	err := s.State.ListMemory(ctx, &pb.MemoryFilter{Caller: &to.Caller, Session: &session}, add)
	if err == nil {
		err = s.State.ListMemory(ctx, &pb.MemoryFilter{Caller: &to.Caller, Scope: state.Caller.String()}, add)
	}
	slices.SortStableFunc(to.Memory, func(a, b *pb.MemoryEntry) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Key, b.Key))
	})
	return unlessEnough(err)
}

func (s *Service) addBudgets(ctx context.Context, to *pb.GetSessionResponse, entries []audit.Entry) (err error) {
	add := collect(&to.Budgets, &to.MoreBudgets)
	keys, rates := map[state.Key]bool{}, map[string]bool{}
	for _, e := range slices.DeleteFunc(entries, func(e audit.Entry) bool { return !isDecision(e) }) {
		r := e.Record
		rates[gate.RateName(state.Subject{Caller: r.Caller, Server: r.Server, Tool: r.Tool})] = true
		evidence := cmp.Or(e.Evidence, new(audit.Evidence))
		for _, exceeded := range evidence.Exceeded {
			keys[exceeded.Key] = true
		}
		for _, spent := range evidence.Spent {
			keys[state.InRealm("", string(spent.Budget[:]))] = true
			keys[state.InRealm(state.ShadowRealm, string(spent.Budget[:]))] = true
		}
	}
	for key := range keys {
		err = cmp.Or(err, s.State.BudgetWith(ctx, key, add))
	}
	for name := range rates {
		err = cmp.Or(err, s.State.ListBudgets(ctx, &pb.BudgetFilter{Rule: gate.RuleRate, Key: &name}, add))
	}
	slices.SortFunc(to.Budgets, func(a, b *pb.Budget) int {
		return cmp.Or(strings.Compare(a.Rule, b.Rule), strings.Compare(a.Key, b.Key))
	})
	return unlessEnough(err)
}
