package authoring

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
)

// A Summary is what an installer needs to know of a policy.
type Summary struct {
	// Shadow says that it only records, and ShadowRules that those rules do.
	Shadow      bool
	ShadowRules []string
	Files       FileRules
}

// FileRules are a policy's lists of files in a form that sandboxes take. Each entry starts with
// **/, ~/ or the root, covers all below it, and has no wildcards but *, **, ? and [a-z].
type FileRules struct {
	// Forbidden holds what no tool may read, but for Exceptions. Exact is the same for a
	// sandbox that has no exceptions: it misses a few secret files, to leave their templates out.
	Forbidden, Exceptions, Exact []string
	// ReadOnly holds what the settings let no tool change, and Protected what no policy does.
	ReadOnly, Protected []string
}

// Summarize loads the policy at a path, Rego and all.
func Summarize(path string) (*Summary, error) {
	files, err := readPolicy(path)
	if err != nil {
		return nil, err
	}
	p, err := policy.Check(files)
	if err != nil {
		return nil, err
	}
	return &Summary{Shadow: p.Shadow, ShadowRules: p.ShadowRules, Files: FileRules(p.FileRules(files.Folder()))}, nil
}

// LocateState returns the absolute folder or the URL that a state's location stands for
// in this process. An empty one stands for the default.
func LocateState(location string) (string, error) { return state.Locate(location) }

// CheckState returns why a state and its audit log do not open. It makes none where there is none yet.
func CheckState(ctx context.Context, location string) error {
	location, err := state.Locate(location)
	if err != nil {
		return err
	}
	if _, err := os.Stat(audit.Schema.File(location)); errors.Is(err, fs.ErrNotExist) && !database.IsURL(location) {
		return nil
	}
	h, err := openHistory(ctx, location)
	if err != nil {
		return err
	}
	return h.close()
}
