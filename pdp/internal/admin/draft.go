package admin

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/lint"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/archive"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const maxDraftFiles, maxDraftBytes = 200, 4 << 20

// head returns the last files of a source that loaded. Only a source that a decision point
// has loaded is ever read or written.
func (s *Service) head(ctx context.Context, name string) (*source.Files, error) {
	if s.isLive(name) {
		return s.live.Reloader.Head(), nil
	}
	if s.live != nil {
		return nil, errNoSource(name)
	}
	at, err := s.source(ctx, name)
	return at.head, err
}

// A draftBase is all that a draft of a source depends on.
type draftBase struct {
	knownSource
	// files is what the source holds now, broken or not. Where those cannot be edited
	// in place, the last that loaded stand for them.
	files, inForce *source.Files
	readOnly       string // why, if they are
}

func (s *Service) draftBase(ctx context.Context, name string) (d draftBase, err error) {
	if s.live == nil {
		_ = s.catchUp(ctx, name) // a draft is how broken files are mended
	}
	if d.files, err = s.head(ctx, name); err != nil {
		return d, err
	}
	if d.knownSource, err = s.source(ctx, d.files.Source()); err != nil {
		return d, err
	}
	if d.inForce, err = s.keptFiles(ctx, d.Source, d.InForce()); err != nil {
		return d, Status(err)
	}
	if d.readOnly = d.files.Sealed(); d.readOnly != "" {
		return d, nil
	}
	if files, err := d.files.Reread(); err != nil {
		d.readOnly = wire.UTF8(fmt.Sprintf("it cannot be read (%v)", err))
	} else {
		d.files, d.readOnly = files, wire.UTF8(unwritable(files))
	}
	return d, nil
}

// base changes with the source's files, and with any rollback.
func (d draftBase) base() string { return strings.TrimSpace(d.files.Digest() + " " + d.Rollback) }

// GetDraft gives a viewer no more than GetRevision would, but for edits that have not loaded.
// A draft starts from what has been rolled back to, so that to publish it does not undo that.
func (s *Service) GetDraft(ctx context.Context, request *pb.GetDraftRequest) (*pb.GetDraftResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	d, err := s.draftBase(ctx, request.GetSource())
	if err != nil {
		return nil, err
	}
	if request.GetKnownBase() == d.base() {
		return &pb.GetDraftResponse{Draft: &pb.Draft{Source: request.GetSource(), Base: d.base()}, ReadOnly: d.readOnly, SingleFile: d.files.IsSingle()}, nil
	}
	draft := &pb.Draft{Source: request.GetSource(), Base: d.base(), Files: textsOf(d.files)}
	if d.Rollback != "" {
		draft.Files = textsOf(d.inForce)
	}
	if err := checkSize(draft); err != nil {
		return nil, err
	}
	return &pb.GetDraftResponse{Draft: draft, ReadOnly: d.readOnly, SingleFile: d.files.IsSingle(), InForce: textsOf(d.inForce)}, nil
}

func textsOf(files *source.Files) (texts []*pb.PolicyFile) {
	for _, f := range files.Texts() {
		texts = append(texts, &pb.PolicyFile{Name: wire.UTF8(f.Name), Text: wire.UTF8(f.Text)})
	}
	return texts
}

func errDraft(cause error) error { return invalid(fmt.Errorf("the draft does not load: %w", cause)) }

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

func filesOf(draft *pb.Draft, like *source.Files) (*source.Files, error) {
	if err := checkSize(draft); err != nil {
		return nil, err
	}
	var texts []engine.File
	for _, f := range draft.GetFiles() {
		texts = append(texts, engine.File{Name: f.Name, Text: f.Text})
	}
	files, err := like.With(texts)
	if err != nil {
		return nil, invalid(err)
	}
	return files, nil
}

// onDraft runs an admin's work on a draft, in one of the slots. A draft is for admins
// alone, since its rules run here and can ask about this machine's disk.
func onDraft[T any](ctx context.Context, s *Service, draft *pb.Draft, slots chan struct{}, work func(*source.Files) (*T, error)) (*T, error) {
	if _, err := s.require(ctx, Admin); err != nil {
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
	done, err := turn(ctx, slots)
	if err != nil {
		return nil, err
	}
	defer done()
	return work(files)
}

// CheckDraft is `interlock check` with no list of tools.
func (s *Service) CheckDraft(ctx context.Context, request *pb.CheckDraftRequest) (*pb.CheckDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *source.Files) (*pb.CheckDraftResponse, error) {
		response := new(pb.CheckDraftResponse)
		for _, p := range lint.Files(files, nil) {
			problem := &pb.Problem{Severity: p.Severity, Code: p.Code, Message: wire.UTF8(p.Message)}
			if slices.ContainsFunc(request.GetDraft().GetFiles(), func(f *pb.PolicyFile) bool { return f.Name == p.File }) {
				problem.File, problem.Line = p.File, int32(p.Line)
			}
			response.Problems = append(response.Problems, problem)
		}
		return response, nil
	})
}

// PackDraft does not check the draft, so that unfinished work can be saved.
func (s *Service) PackDraft(ctx context.Context, request *pb.PackDraftRequest) (*pb.PackDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *source.Files) (*pb.PackDraftResponse, error) {
		texts, members := files.Texts(), archive.Members{}
		if head, err := s.head(ctx, request.GetDraft().GetSource()); err == nil && head.Sealed() == "" {
			for i, f := range texts {
				texts[i].Text = formFor(f.Name, head, files).apply(f.Text)
			}
		}
		if name, text := files.Manifest(); text != nil {
			members[name] = text
		} else if len(texts) == 1 && !strings.HasPrefix(path.Base(texts[0].Name), "data.") {
			return &pb.PackDraftResponse{Name: path.Base(texts[0].Name), Content: []byte(texts[0].Text)}, nil
		}
		for _, f := range texts {
			members[f.Name] = []byte(f.Text)
		}
		packed, err := members.Pack()
		return &pb.PackDraftResponse{Name: "policy.tar.gz", Content: packed}, Status(err)
	})
}
