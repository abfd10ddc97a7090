package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/reload"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// PublishDraft returns once the draft is in force in this process. Others reload it by themselves.
func (s *Service) PublishDraft(ctx context.Context, request *pb.PublishDraftRequest) (*pb.PublishDraftResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	if len(request.GetComment()) > maxComment {
		return nil, errLongComment
	}
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *source.Files) (*pb.PublishDraftResponse, error) {
		d, err := s.draftBase(ctx, request.GetDraft().GetSource())
		if err == nil {
			err = s.checkPublishable(ctx, d, request.GetDraft(), files)
		}
		if err != nil {
			return nil, s.refuse(ctx, operator, Status(err))
		}
		ctx := context.WithoutCancel(ctx) // it must not stop halfway
		err = s.publish(ctx, d, files, operator, request.GetComment())
		s.policyStatuses.stale()
		if err == nil && s.live != nil {
			err = s.live.Reloader.Reload(ctx)
		}
		return &pb.PublishDraftResponse{Revision: files.Revision()}, Status(err)
	})
}

var errMoved = status.Error(codes.Aborted, "the source has changed or been rolled back since this draft was taken, so nothing was written")

func (s *Service) checkPublishable(ctx context.Context, d draftBase, draft *pb.Draft, files *source.Files) error {
	switch {
	case d.readOnly != "":
		return status.Errorf(codes.FailedPrecondition, "the policy cannot be published from here, since %s: download the draft instead", d.readOnly)
	case d.base() != draft.GetBase():
		return errMoved
	case d.files.Digest() == files.Digest() && d.Rollback == "":
		return status.Error(codes.FailedPrecondition, "the draft changes nothing")
	case (d.files.HasSettings() || d.head.HasSettings()) && !files.HasSettings():
		return status.Error(codes.InvalidArgument, "running processes refuse a change that leaves no settings: keep at least one")
	}
	if err := s.wouldLoad(ctx, d.knownSource, files); err != nil {
		return errDraft(err)
	}
	return nil
}

// publish first puts the draft in force in the state, with its record, as a rollback would. So no
// crash leaves a new policy with no record, or a record of one that never held.
func (s *Service) publish(ctx context.Context, d draftBase, files *source.Files, operator, comment string) error {
	edits, head, held := editsBetween(d.files, files), reload.HeadOf(files, d.Private, d.Loader), d.files.Digest()
	holds := func(digest string) bool {
		now, err := d.files.Reread()
		return err == nil && now.Digest() == digest
	}
	var committed bool
	commit := func() error {
		if !holds(held) {
			return errMoved
		}
		reason := strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", d.Source, strings.Join(slices.Sorted(maps.Keys(edits)), ", "), comment), ": ")
		err := s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) {
			note := &pb.RevisionNote{Action: "publish", Operator: operator, Comment: maskedComment(comment)}
			return &pb.AuditRecord{Action: "publish", Revision: head.Revision, Reason: reason}, cmp.Or(a.Publish(head, held), a.NoteRevision(d.Source, head.Revision, note))
		})
		committed = err == nil
		return err
	}
	finish := func() error {
		if !holds(head.Digest) {
			return status.Error(codes.Aborted, "the files did not read back as the draft, so the old ones were put back")
		}
		return s.State.Published(ctx, head)
	}
	err := replace(d.files.Folder(), edits, commit, finish)
	if err == nil || !committed {
		return err
	}
	return errors.Join(err, s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) {
		reason := d.Source + ": the published files could not be written"
		return &pb.AuditRecord{Action: "rollback", Revision: d.InForce(), Reason: reason}, a.RollBack(d.Source, d.InForce(), held)
	}))
}

// editsBetween returns the new content of each file that differs, in the form that it has on the disk, or nil for one that goes.
func editsBetween(old, next *source.Files) map[string]*string {
	edits := map[string]*string{}
	for _, f := range old.Texts() {
		edits[f.Name] = nil
	}
	for _, f := range next.Texts() {
		if slices.Contains(old.Texts(), f) {
			delete(edits, f.Name)
		} else {
			edits[f.Name] = new(formFor(f.Name, old, next).apply(f.Text))
		}
	}
	return edits
}
