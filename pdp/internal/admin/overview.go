package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// GetOverview joins the log's tallies with the marks.
func (s *Service) GetOverview(ctx context.Context, request *pb.GetOverviewRequest) (*pb.GetOverviewResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	window := cmp.Or(request.GetWindow().AsDuration(), 24*time.Hour)
	if window < 0 || window > audit.MaxWindow {
		return nil, status.Errorf(codes.InvalidArgument, "the window must be above 0 and at most 90 days, not %v", window)
	}
	s.Flush(ctx)
	overview, err := s.Audit.Overview(ctx, window, time.Now())
	if err != nil {
		return nil, Status(err)
	}
	blocks, errBlocks := s.lastBlocks(ctx, &pb.SearchAuditRequest{Since: overview.Start})
	for _, rule := range overview.Rules {
		if i := slices.IndexFunc(blocks, func(r *pb.AuditRecord) bool { return audit.BlockingRule(r) == rule.Rule }); i >= 0 {
			rule.Reason = blocks[i].Reason
		}
	}
	marked, err := s.State.MarkedRules(ctx, overview.Start.AsTime())
	for _, rule := range marked {
		if i := slices.IndexFunc(overview.Rules, func(r *pb.RuleBlocks) bool { return r.Rule == rule }); i >= 0 {
			overview.Rules[i].Wrong++
		}
	}
	return overview, Status(cmp.Or(err, errBlocks))
}

// lastBlocks returns one page of those that a request chooses, newest first.
func (s *Service) lastBlocks(ctx context.Context, request *pb.SearchAuditRequest) ([]*pb.AuditRecord, error) {
	request.Blocked, request.PageSize = true, audit.MaxPage
	page, err := s.Audit.Search(ctx, request)
	return page.GetRecords(), err
}

// SearchAudit returns one page.
func (s *Service) SearchAudit(ctx context.Context, request *pb.SearchAuditRequest) (*pb.SearchAuditResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	if size := request.GetPageSize(); size < 0 || size > audit.MaxPage {
		return nil, status.Errorf(codes.InvalidArgument, "a page may have 1 to %d records, not %d", audit.MaxPage, size)
	}
	if err := audit.CheckText(request.GetText()); err != nil {
		return nil, invalid(err)
	}
	s.Flush(ctx)
	page, err := s.Audit.Search(ctx, request)
	if errors.Is(err, audit.ErrPageToken) {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return page, Status(err)
}
