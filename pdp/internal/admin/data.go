package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// PutData records the path and a digest of the value, which may be large or private.
func (s *Service) PutData(ctx context.Context, request *pb.PutDataRequest) (*pb.PutDataResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	path, errPath := state.ParseDataPath(request.GetPath())
	v, errValue := state.ParseData(request.GetValueJson())
	if err := cmp.Or(errPath, errValue); err != nil {
		return nil, Status(err)
	}
	reason := fmt.Sprintf("the live data %s: %d bytes with the SHA-256 %.8x…", request.GetPath(), len(request.GetValueJson()), sha256.Sum256([]byte(request.GetValueJson())))
	if err := s.setData(ctx, operator, path, v, &pb.AuditRecord{Action: "put", Reason: reason}); err != nil {
		return nil, err
	}
	return &pb.PutDataResponse{Caveat: s.dataCaveat(ctx, path[0])}, nil
}

func (s *Service) setData(ctx context.Context, operator string, path state.DataPath, v value.Value, record *pb.AuditRecord) error {
	return Status(s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) { return record, a.SetData(path, v) }))
}

// dataCaveat is empty if some policy has the name, and if none is known.
func (s *Service) dataCaveat(ctx context.Context, name string) string {
	var known []*policy.Policy
	if s.live != nil {
		known = append(known, s.live.Point.Current().Policy)
	} else {
		statuses, _ := s.policies(ctx) // the data is stored either way
		for _, one := range statuses {
			known = append(known, s.policyStatuses.policy(one.Source))
		}
	}
	var names []string
	for _, p := range known {
		if p == nil || slices.Contains(p.Memory.Live, name) {
			return ""
		}
		names = append(names, p.Memory.Live...)
	}
	if known == nil {
		return ""
	}
	return fmt.Sprintf("No policy in force has %s under live_data, so no rule reads it yet%s.", name, suggest.DidYouMean(name, names))
}

// GetData reads the state, and no cache.
func (s *Service) GetData(ctx context.Context, request *pb.GetDataRequest) (*pb.GetDataResponse, error) {
	_, err := s.require(ctx, Viewer)
	path, errPath := state.ParseDataPath(request.GetPath())
	if err := cmp.Or(err, errPath); err != nil {
		return nil, Status(err)
	}
	v, err := s.State.Data(ctx, path)
	if err != nil {
		return nil, Status(err)
	}
	return &pb.GetDataResponse{ValueJson: string(v.AppendJSON(nil))}, nil
}

// DeleteData removes in the operator's name.
func (s *Service) DeleteData(ctx context.Context, request *pb.DeleteDataRequest) (*pb.DeleteDataResponse, error) {
	operator, err := s.require(ctx, Admin)
	path, errPath := state.ParseDataPath(request.GetPath())
	if err := cmp.Or(err, errPath); err != nil {
		return nil, Status(err)
	}
	record := &pb.AuditRecord{Action: "delete", Reason: "the live data " + request.GetPath()}
	return new(pb.DeleteDataResponse), s.setData(ctx, operator, path, value.Value{}, record)
}
