package authoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/pdp/internal/amend"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// AllowOptions configures [Allow]. The zero value works.
type AllowOptions struct {
	// Policy is the path of the one to edit. The default is where the decision's own came from.
	Policy string
	// State is the state's folder.
	State string
}

// An Edit is an entry to add under a key of the settings. Under tools, the entry gets mode: auto.
type Edit struct {
	Key   string `json:"key"`
	Entry string `json:"entry"`
	// Caution says what else it lets happen, if a person should weigh that.
	Caution string `json:"caution,omitempty"`
}

func editOf(p amend.Proposal) Edit { return Edit{p.Key, p.Entry, p.Caution} }

// An Amendment is a change to a policy under which a recorded call passes, and so do the policy's tests.
type Amendment struct {
	Record *pb.AuditRecord
	Edits  []Edit
	// Files holds the settings, and then the tests.
	Files []FileChange
}

// A FileChange is a file's text before, which is nil if there is no file, and after.
type FileChange struct {
	Path          string
	Before, After []byte
}

// ErrNoEdit is the cause of an error from [Allow] that says why no narrow edit passes the call.
var ErrNoEdit = amend.ErrNoEdit

// Allow returns the narrowest change that passes the call of a recorded decision. An empty ID
// stands for the last call that asked or was denied. It writes nothing.
func Allow(ctx context.Context, id string, o AllowOptions) (_ *Amendment, err error) {
	h, err := openHistory(ctx, o.State)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.close()) }()
	call, err := h.stoppedCall(ctx, id)
	if err != nil {
		return nil, err
	}
	a := &Amendment{Record: call.Record}
	if !amend.CanDecideAgain(call) {
		return a, fmt.Errorf("%w, since the log does not hold that call whole, or it is no tool's call", ErrNoEdit)
	}
	path := cmp.Or(o.Policy, call.Evidence.Source)
	policy, err := h.editable(path)
	if err != nil {
		return a, err
	}
	edits, err := policy.Narrowest(ctx, call)
	if err != nil {
		return a, err
	}
	text, edited, err := policy.With(edits)
	if err != nil {
		return a, err
	}
	tables, err := readTables(path, filepath.Join(filepath.Dir(policy.Path), tableName))
	if err != nil {
		return a, err
	}
	tests, err := policy.Retest(ctx, edited, call, tables)
	for _, e := range edits {
		a.Edits = append(a.Edits, editOf(e))
	}
	a.Files = []FileChange{{policy.Path, []byte(policy.Text), []byte(text)}, {tables[0].Path, tables[0].Text, tests}}
	return a, err
}

func (h history) stoppedCall(ctx context.Context, id string) (audit.Entry, error) {
	if id != "" {
		_, call, err := h.log.Decision(ctx, id)
		return call, err
	}
	for call, err := range h.log.Stopped(ctx) {
		return call, err
	}
	return audit.Entry{}, errors.New("the audit log has no call that asked or was denied")
}

// amend.CanDecideAgain takes a call with masks, but none that was cut.
func (h history) editable(path string) (*amend.Policy, error) {
	if path == source.Embedded {
		path = ""
	}
	if source.IsURL(path) {
		return nil, errors.New("the policy comes from a bundle server: name its files with --policy")
	}
	files, err := readPolicy(path)
	if err != nil {
		return nil, err
	}
	return amend.Open(files, h.options)
}

// readTables returns those of a policy, after one that need not exist.
func readTables(policy, first string) ([]amend.Table, error) {
	policy, err := filepath.Abs(policy)
	if err != nil {
		return nil, err
	}
	names, err := findTables(policy)
	if err != nil {
		return nil, err
	}
	var tables []amend.Table
	for i, name := range append([]string{first}, names...) {
		text, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if i == 0 || name != first {
			tables = append(tables, amend.Table{Path: name, Text: text})
		}
	}
	return tables, nil
}
