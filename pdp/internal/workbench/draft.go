package workbench

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/archive"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/explain"
	"github.com/interlock/interlock/pdp/internal/lint"
	"github.com/interlock/interlock/pdp/internal/policy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const maxDraftFiles, maxDraftBytes = 200, 4 << 20

// head returns the last files of a source that loaded. Only a source that a decision point
// has loaded is ever read or written.
func (s *Service) head(ctx context.Context, source string) (*policy.Files, error) {
	unknown := status.Errorf(codes.NotFound, "no policy here has the source %.200q", source)
	if s.live != nil {
		if head := s.live.Keeper.Head(); valid(head.Source()) == source {
			return head, nil
		}
		return nil, unknown
	}
	revisions, err := s.State.Revisions(ctx, source, "")
	if err != nil {
		return nil, admin.Status(err)
	}
	i := slices.IndexFunc(revisions, (*pb.Revision).GetNewest)
	if i < 0 || source == "" {
		return nil, unknown
	}
	files, err := keptFiles(ctx, s.Service, source, revisions[i].Id)
	return files, admin.Status(err)
}

// current returns what a source holds now, broken or not, and why that is read-only if it is.
// Where the files cannot be edited in place, the last that loaded stand for them.
func (s *Service) current(ctx context.Context, source string) (_ *policy.Files, readOnly string, _ error) {
	head, err := s.head(ctx, source)
	if err != nil {
		return nil, "", err
	}
	if sealed := head.Sealed(); sealed != "" {
		return head, sealed, nil
	}
	files, err := head.Reread()
	if err != nil {
		return head, valid(fmt.Sprintf("it cannot be read (%v)", err)), nil
	}
	return files, valid(unwritable(files)), nil
}

// GetDraft gives a viewer no more than GetRevision would, but for edits that have not loaded.
func (s *Service) GetDraft(ctx context.Context, request *pb.GetDraftRequest) (*pb.GetDraftResponse, error) {
	if _, err := s.Require(ctx, admin.Viewer); err != nil {
		return nil, err
	}
	files, readOnly, err := s.current(ctx, request.GetSource())
	if err != nil {
		return nil, err
	}
	draft := &pb.Draft{Source: request.GetSource(), Base: files.Digest()}
	for _, f := range files.Texts() {
		draft.Files = append(draft.Files, &pb.PolicyFile{Name: valid(f.Name), Text: valid(f.Text)})
	}
	if err := checkSize(draft); err != nil {
		return nil, err
	}
	return &pb.GetDraftResponse{Draft: draft, ReadOnly: readOnly, SingleFile: files.IsSingle()}, nil
}

func checkSize(draft *pb.Draft) error {
	size := 0
	for _, f := range draft.GetFiles() {
		size += len(f.Name) + len(f.Text)
	}
	if len(draft.GetFiles()) > maxDraftFiles || size > maxDraftBytes {
		return status.Errorf(codes.ResourceExhausted, "a draft may have %d files and %d MiB, and this has %d and %d bytes",
			maxDraftFiles, maxDraftBytes>>20, len(draft.GetFiles()), size)
	}
	return nil
}

func filesOf(draft *pb.Draft, place *policy.Files) (*policy.Files, error) {
	if err := checkSize(draft); err != nil {
		return nil, err
	}
	var texts []engine.Source
	for _, f := range draft.GetFiles() {
		texts = append(texts, engine.Source{Name: f.Name, Text: f.Text})
	}
	files, err := place.With(texts)
	if err != nil {
		return nil, invalid(err)
	}
	return files, nil
}

// onDraft runs an admin's work on a draft, in one of the places. A draft is for admins
// alone, since its rules run here and can ask about this machine's disk.
func onDraft[T any](ctx context.Context, s *Service, draft *pb.Draft, places chan struct{}, work func(*policy.Files) (*T, error)) (*T, error) {
	if _, err := s.Require(ctx, admin.Admin); err != nil {
		return nil, err
	}
	head, err := s.head(ctx, draft.GetSource())
	if err != nil {
		return nil, err
	}
	files, err := filesOf(draft, head)
	if err != nil {
		return nil, err
	}
	done, err := turn(ctx, places)
	if err != nil {
		return nil, err
	}
	defer done()
	return work(files)
}

// CheckDraft is `interlock check` with no list of tools.
func (s *Service) CheckDraft(ctx context.Context, request *pb.CheckDraftRequest) (*pb.CheckDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *policy.Files) (*pb.CheckDraftResponse, error) {
		response := new(pb.CheckDraftResponse)
		for _, p := range lint.Files(files, nil) {
			problem := &pb.Problem{Severity: p.Severity, Code: p.Code, Message: valid(p.Message)}
			if slices.ContainsFunc(request.GetDraft().GetFiles(), func(f *pb.PolicyFile) bool { return f.Name == p.File }) {
				problem.File, problem.Line = p.File, int32(p.Line)
			}
			response.Problems = append(response.Problems, problem)
		}
		return response, nil
	})
}

// TryDraft is `interlock explain` for a call.
func (s *Service) TryDraft(ctx context.Context, request *pb.TryDraftRequest) (*pb.TryDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *policy.Files) (*pb.TryDraftResponse, error) {
		call, err := calljson.Parse([]byte(request.GetCallJson()))
		if err != nil {
			return nil, invalid(fmt.Errorf("the call: %w", err))
		}
		if !filepath.IsAbs(call.Cwd) && !strings.HasPrefix(call.Cwd, "~") { // as in a test: this process's own folder means nothing
			call.Cwd = filepath.Join(files.Folder(), call.Cwd)
		}
		options, err := s.options(ctx)
		if err != nil {
			return nil, err
		}
		x, err := explain.Explainer{Options: options, Offline: true}.Call(ctx, files, call)
		if err != nil {
			return nil, invalid(err)
		}
		return &pb.TryDraftResponse{Explanation: explanation(x)}, nil
	})
}

// PackDraft does not check the draft, so that unfinished work can be saved.
func (s *Service) PackDraft(ctx context.Context, request *pb.PackDraftRequest) (*pb.PackDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *policy.Files) (*pb.PackDraftResponse, error) {
		texts, members := files.Texts(), archive.Members{}
		if len(texts) == 1 && !strings.HasPrefix(path.Base(texts[0].Name), "data.") {
			return &pb.PackDraftResponse{Name: path.Base(texts[0].Name), Content: []byte(texts[0].Text)}, nil
		}
		for _, f := range texts {
			members[f.Name] = []byte(f.Text)
		}
		packed, err := members.Pack()
		return &pb.PackDraftResponse{Name: "policy.tar.gz", Content: packed}, admin.Status(err)
	})
}
