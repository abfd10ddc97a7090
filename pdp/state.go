package pdp

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/internal/fresh"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// WithState names the folder, or the postgres:// URL, that holds approvals, grants, switches,
// limits, labels and the audit log. All processes that use one location share them. The
// default is $INTERLOCK_STATE, else interlock in $XDG_STATE_HOME or ~/.local/state.
func WithState(location string) Option {
	return func(c *config) { c.state, c.memory = location, false }
}

// WithMemoryState keeps limits and labels in this process, and writes nothing to
// disk. There is then no audit log, and nobody can approve an "ask".
func WithMemoryState() Option { return func(c *config) { c.memory = true } }

// WithAdminTokens names a file with an operator's name and token on each line, and then
// role=viewer or role=approver for one who is no admin.
// [PDP.Serve] offers the admin API to them, and to the holder of
// $INTERLOCK_ADMIN_TOKEN as "admin".
func WithAdminTokens(file string) Option { return func(c *config) { c.tokenFile = file } }

// WithPrivateFiles names files with credentials, which no guarded tool may read or change.
func WithPrivateFiles(files ...string) Option {
	return func(c *config) { c.private = append(c.private, files...) }
}

// WithChannel adds a way to reach people. It is called, off the path of the call,
// with each new approval and each denial that the settings choose. Its context ends
// when the notice is of no more use. To answer an approval, use an [Admin].
func WithChannel(send func(context.Context, *pb.Notice) error) Option {
	return func(c *config) { c.channels = append(c.channels, send) }
}

// StateFolder returns where the files that go with a state are on this machine: its own folder, or
// for a database the default one. An empty location stands for the default of [WithState].
func StateFolder(location string) (string, error) {
	location, err := state.Locate(location)
	return state.Folder(location), err
}

// stateLocation returns "" for a state in memory.
func (c *config) stateLocation() (string, error) {
	if c.memory {
		return "", nil
	}
	location, err := state.Locate(c.state)
	if errors.Is(err, state.ErrNoHome) && c.state == "" {
		c.log.Warn("the state is in memory, so there is no audit log and no approval", "because", err)
		return "", nil
	}
	return location, err
}

// adminTokens returns what gives the admin tokens as they now are: those in fixed, in the
// environment and in a file, which may be "".
func adminTokens(fixed admin.Tokens, file string, log *slog.Logger) (func() admin.Tokens, error) {
	if token := strings.TrimSpace(os.Getenv("INTERLOCK_ADMIN_TOKEN")); token != "" {
		if err := fixed.Add(admin.Operator{Name: "admin", Role: admin.Admin}, token); err != nil {
			return nil, errors.New("INTERLOCK_ADMIN_TOKEN: " + err.Error())
		}
	}
	if file == "" {
		return func() admin.Tokens { return fixed }, nil
	}
	return fresh.File(file, log, func() (admin.Tokens, error) { return fixed.With(file) })
}

// guardTokenFile has every process with a state keep its tools from a file of admin tokens, if there is one.
func guardTokenFile(ctx context.Context, store *state.Store, file string) error {
	if store == nil || !isRegular(file) { // a pipe holds nothing once it is read
		return nil
	}
	path, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	return store.AddTokenFile(ctx, path)
}

func isRegular(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// AwaitApproval waits for a person's answer to an "ask" that has an approval ID,
// and then decides the call again. If ctx ends first, the approval is withdrawn.
func (p *PDP) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	return p.service.AwaitApproval(ctx, request)
}

// AnswerPrompt passes on what the client's user said to an approval's prompt.
func (p *PDP) AnswerPrompt(ctx context.Context, request *pb.AnswerPromptRequest) (*pb.AnswerPromptResponse, error) {
	return p.service.AnswerPrompt(ctx, request)
}

// ReportOutcome records how an allowed call ended.
func (p *PDP) ReportOutcome(ctx context.Context, request *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error) {
	return p.service.ReportOutcome(ctx, request)
}

// WatchTools calls changed at once, and each time that [PDP.FilterTools] may
// answer differently, until ctx ends. It returns nil once the PDP is closed.
func (p *PDP) WatchTools(ctx context.Context, _ *pb.WatchToolsRequest, changed func()) error {
	err := p.point.WatchTools(ctx, func() error {
		changed()
		return nil
	})
	if errors.Is(err, state.ErrClosed) {
		return nil
	}
	return err
}
