package workbench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// loads refuses files that no decision point would take.
func loads(files *policy.Files) error {
	p, err := files.Load(disk.New(), nil)
	if err == nil {
		_, err = engine.New(p.Rules, engine.Options{})
	}
	if err != nil {
		return invalid(fmt.Errorf("the draft does not load: %w", err))
	}
	return nil
}

// PublishDraft returns once the draft is in force in this process. Others reload it by themselves.
func (s *Service) PublishDraft(ctx context.Context, request *pb.PublishDraftRequest) (*pb.PublishDraftResponse, error) {
	operator, err := s.Require(ctx, admin.Admin)
	if err != nil {
		return nil, err
	}
	if len(request.GetComment()) > admin.MaxComment {
		return nil, admin.ErrLongComment
	}
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *policy.Files) (*pb.PublishDraftResponse, error) {
		changed, err := s.publish(ctx, request.GetDraft(), files)
		if err != nil {
			return nil, admin.Status(err)
		}
		ctx := context.WithoutCancel(ctx) // the files are written
		reason := strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", request.GetDraft().GetSource(), strings.Join(changed, ", "), request.GetComment()), ": ")
		err = s.Record(ctx, operator, &pb.AuditRecord{Action: "publish", Revision: files.Revision(), Reason: reason})
		if s.standings.stale(); s.live != nil {
			err = errors.Join(err, s.live.Keeper.Reload(ctx))
		}
		return &pb.PublishDraftResponse{Revision: files.Revision()}, admin.Status(err)
	})
}

// publish returns the names of the files that it has written or removed.
func (s *Service) publish(ctx context.Context, draft *pb.Draft, files *policy.Files) (changed []string, err error) {
	old, readOnly, err := s.current(ctx, draft.GetSource())
	moved := status.Error(codes.Aborted, "the source has changed since this draft was taken, so nothing was written: take a new draft")
	switch {
	case err != nil:
		return nil, err
	case readOnly != "":
		return nil, status.Errorf(codes.FailedPrecondition, "the policy cannot be published from here, since %s: download the draft instead", readOnly)
	case old.Digest() != draft.GetBase():
		return nil, moved
	case old.Digest() == files.Digest():
		return nil, status.Error(codes.FailedPrecondition, "the draft changes nothing")
	case old.HasSettings() && !files.HasSettings():
		return nil, status.Error(codes.InvalidArgument, "running processes refuse a change that leaves no settings: keep at least one")
	}
	if err := loads(files); err != nil {
		return nil, err
	}
	if s.live != nil {
		if _, err := s.live.Point.Next(files); err != nil { // its channels need this process's environment
			return nil, invalid(fmt.Errorf("the draft does not load: %w", err))
		}
	}
	edits := editsBetween(old, files)
	holds := func(digest string, otherwise error) func() error {
		return func() error {
			if now, err := old.Reread(); err != nil || now.Digest() != digest {
				return otherwise
			}
			return nil
		}
	}
	misread := status.Error(codes.Aborted, "the files did not read back as the draft, so the old ones were put back")
	return slices.Sorted(maps.Keys(edits)), replace(old.Folder(), edits, holds(old.Digest(), moved), holds(files.Digest(), misread))
}

// editsBetween returns the new text of each file that differs, or nil for one that goes.
func editsBetween(old, next *policy.Files) map[string]*string {
	edits := map[string]*string{}
	for _, f := range old.Texts() {
		edits[f.Name] = nil
	}
	for _, f := range next.Texts() {
		if edits[f.Name] = &f.Text; slices.Contains(old.Texts(), f) {
			delete(edits, f.Name)
		}
	}
	return edits
}
