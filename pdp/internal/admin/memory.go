package admin

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListMemory reads a page at a time.
func (s *Service) ListMemory(request *pb.ListMemoryRequest, stream grpc.ServerStreamingServer[pb.ListMemoryResponse]) error {
	if _, err := s.require(stream.Context(), Viewer); err != nil {
		return err
	}
	return Status(s.State.ListMemory(stream.Context(), cmp.Or(request.GetFilter(), new(pb.MemoryFilter)), func(e *pb.MemoryEntry) error {
		return stream.Send(&pb.ListMemoryResponse{Entry: e})
	}))
}

// checkFilter keeps a field that was left out by mistake from resetting everything.
func checkFilter(filter proto.Message, all bool) error {
	if isEmpty := proto.Size(filter) == 0; isEmpty != all {
		return status.Error(codes.InvalidArgument, "say either what to reset, or all")
	}
	return nil
}

// ResetMemory forgets in the operator's name.
func (s *Service) ResetMemory(ctx context.Context, request *pb.ResetMemoryRequest) (*pb.ResetMemoryResponse, error) {
	operator, err := s.require(ctx, Admin)
	filter, response := cmp.Or(request.GetFilter(), new(pb.MemoryFilter)), new(pb.ResetMemoryResponse)
	if err = cmp.Or(err, checkFilter(filter, request.GetAll())); err != nil {
		return nil, err
	}
	err = s.Act(ctx, operator, func(a state.Action) (_ *pb.AuditRecord, err error) {
		response.Entries, err = a.ResetMemory(filter)
		reason := fmt.Sprintf("%d entries of the memory, under the name %q and the key %q", response.Entries, cmp.Or(filter.Name, "*"), *cmp.Or(filter.Key, new("*")))
		return &pb.AuditRecord{Action: "reset", Caller: filter.GetCaller(), Session: filter.GetSession(), Reason: reason}, err
	})
	return response, Status(err)
}

// ListBudgets reads a page at a time.
func (s *Service) ListBudgets(request *pb.ListBudgetsRequest, stream grpc.ServerStreamingServer[pb.ListBudgetsResponse]) error {
	if _, err := s.require(stream.Context(), Viewer); err != nil {
		return err
	}
	return Status(s.State.ListBudgets(stream.Context(), cmp.Or(request.GetFilter(), new(pb.BudgetFilter)), func(b *pb.Budget) error {
		return stream.Send(&pb.ListBudgetsResponse{Budget: b})
	}))
}

// ResetBudgets resets in the operator's name.
func (s *Service) ResetBudgets(ctx context.Context, request *pb.ResetBudgetsRequest) (*pb.ResetBudgetsResponse, error) {
	operator, err := s.require(ctx, Admin)
	filter, response := cmp.Or(request.GetFilter(), new(pb.BudgetFilter)), new(pb.ResetBudgetsResponse)
	if err = cmp.Or(err, checkFilter(filter, request.GetAll())); err != nil {
		return nil, err
	}
	err = s.Act(ctx, operator, func(a state.Action) (_ *pb.AuditRecord, err error) {
		response.Budgets, err = a.ResetBudgets(filter)
		reason := fmt.Sprintf("%d budgets, under the rule %q and the key %q", response.Budgets, cmp.Or(filter.Rule, "*"), *cmp.Or(filter.Key, new("*")))
		return &pb.AuditRecord{Action: "reset", Reason: reason}, err
	})
	return response, Status(err)
}
