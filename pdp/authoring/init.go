package authoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/pdp/internal/starter"
)

// InitOptions configures [Init]. The zero value copies the default policy.
type InitOptions struct {
	// Preset names a ready policy: default, coding, analyst, pipeline or support.
	Preset string
	// ListTools, if set, returns the tools to propose entries for. It is called only
	// once the folder and the preset are known to be fit.
	ListTools func(context.Context) (ToolList, error)
}

// A Draft is a policy that [Init] has written.
type Draft struct {
	// Files holds their names within the folder.
	Files []string
	// Tools counts the server's tools by their mode, and Tests the tests, which pass.
	Tools map[string]int
	Tests int
	// Doubts holds what a person should look at, as lines that are safe on a terminal.
	Doubts []string
}

// Init writes a commented policy with passing tests into a folder. It replaces no file,
// and writes nothing unless it can write all.
func Init(ctx context.Context, folder string, o InitOptions) (*Draft, error) {
	kit, err := starter.New(cmp.Or(o.Preset, "default"))
	if err != nil {
		return nil, err
	}
	if err := vacant(folder, kit.Names()); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp("", "interlock-init")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	if err := kit.Write(stage); err != nil {
		return nil, err
	}
	draft := &Draft{Files: kit.Names()}
	if o.ListTools != nil {
		list, err := o.ListTools(ctx)
		if err != nil {
			return nil, err
		}
		tools, err := list.parse()
		if err != nil {
			return nil, err
		}
		if draft.Tools, draft.Doubts, err = kit.Fit(ctx, stage, tools); err != nil {
			return nil, err
		}
	}
	report, err := Test(ctx, stage, TestOptions{})
	if err != nil {
		return nil, err
	}
	for _, result := range report.Results {
		if result.Outcome != "pass" {
			return nil, fmt.Errorf("nothing was written, since a test of the new policy fails here: %s: %s", result.Name, result.Detail)
		}
	}
	draft.Tests = len(report.Results)
	return draft, os.CopyFS(folder, os.DirFS(stage)) // it opens each file exclusively
}

// vacant also refuses settings under another name, which would clash with the new ones.
func vacant(folder string, names []string) error {
	if folder == "" {
		return errors.New("the policy's path is empty")
	}
	if extension := filepath.Ext(folder); extension == ".yaml" || extension == ".yml" || extension == ".json" {
		return fmt.Errorf("%s: name a folder, since a policy and its tests are several files", folder)
	}
	for _, name := range append(names, "rules.yml", "rules.json") {
		path := filepath.Join(folder, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s already exists, and nothing is overwritten: name another folder", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
