package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/propose"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/suite"
	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Fit adds an entry and tests for each tool of which the preset says nothing, and
// rewrites the folder that the kit was written to. It returns how many tools have each
// mode, and what a person should look at.
//
// A preset that denies other tools is a choice of tools, so there the entries are comments.
func (k *Kit) Fit(ctx context.Context, folder string, tools []toollist.Tool) (modes map[string]int, doubts []string, err error) {
	s, err := open(folder)
	if err != nil {
		return nil, nil, err
	}
	preset, closed := s.Policy, s.Policy.Default == pb.EffectDeny
	doubt := func(tool, text string) { doubts = append(doubts, wire.Visible(fmt.Sprintf("%.130q: %s", tool, text))) }
	var lines, leftOut []string
	var added []propose.Entry
	modes = map[string]int{}
	seen := map[string]bool{}
	for _, tool := range tools {
		e := propose.For(tool)
		switch known := preset.Tool("", tool.Name, tool.Schema, false, false); {
		case seen[tool.Name]:
			doubt(tool.Name, "the server lists it twice, and the entry is for the first")
			continue
		case preset.EntryFor("", tool.Name) != "":
			e.Mode = known.Settings.Field("mode").Str()
			for _, arg := range known.Args {
				if step, _ := tool.Lacks(arg.Steps); step != "" && !arg.Optional {
					doubt(tool.Name, fmt.Sprintf("the preset's entry needs the argument %q, which this tool lacks", arg.Key))
				}
			}
		case !propose.CanName(tool.Name):
			e.Mode = preset.Default
			doubt(tool.Name, "its name is too long or has hidden characters, so it has no entry and gets "+e.Mode)
		case closed:
			e.Mode = ""
			leftOut = append(leftOut, fmt.Sprintf("%q", tool.Name))
			for _, line := range e.Lines() {
				lines = append(lines, "# "+line)
			}
		default:
			added = append(added, e)
			lines = append(lines, e.Lines()...)
			for _, text := range e.Doubts {
				doubt(tool.Name, text)
			}
		}
		seen[tool.Name] = true
		if e.Mode == "" {
			e.Mode = pb.EffectDeny
		}
		modes[e.Mode]++
	}
	if leftOut != nil {
		doubts = append(doubts, fmt.Sprintf("the preset %s hides these, so their entries are comments: %s", k.preset, strings.Join(leftOut, ", ")))
	}
	k.addEntries(lines)
	if err := k.Write(folder); err != nil {
		return nil, nil, err
	}
	if err := k.addTests(ctx, folder, added); err != nil {
		return nil, nil, err
	}
	return modes, doubts, k.Write(folder)
}

func open(folder string) (*suite.Suite, error) {
	files, err := source.Read(&folder)
	if err != nil {
		return nil, err
	}
	return suite.Open(files, engine.Compiled, 0)
}

const entriesHeading = `  # Proposed from the server's own list, which is no proof: read each one. A mode is auto,
  # ask or deny. The rules on files, hosts, SQL and commands check only arguments with a role.
`

func (k *Kit) addEntries(lines []string) {
	if len(lines) == 0 {
		return
	}
	const key = "\ntools:\n"
	before, after, found := strings.Cut(k.files[settingsName], key)
	if found {
		after = "\n" + after
	}
	k.files[settingsName] = before + key + entriesHeading + "  " + strings.Join(lines, "\n  ") + "\n" + after
}

// addTests records what the new entries decide, so that a later change to that shows.
// They replace the preset's tests of tools with the same names.
func (k *Kit) addTests(ctx context.Context, folder string, entries []propose.Entry) error {
	var kept strings.Builder
	for line := range strings.Lines(k.files[testsName]) {
		row, _ := value.ParseJSON(line) // a blank line is kept
		if tool := row.Field("call").Field("tool"); !slices.ContainsFunc(entries, func(e propose.Entry) bool { return tool.Is(e.Tool) && !fitsTests(e) }) {
			kept.WriteString(line)
		}
	}
	table, err := suite.ReadTable(testsName, strings.NewReader(kept.String()))
	if err != nil {
		return err
	}
	for _, e := range entries {
		for _, args := range e.Calls() {
			table.Rows = append(table.Rows, suite.Row{Call: &pb.DecideRequest{Tool: e.Tool, ArgsJson: string(args)}})
		}
	}
	s, err := open(folder)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		kept.WriteString("\n")
	}
	err = s.Decide(ctx, table, func(row suite.Row, d *pb.DecideResponse) {
		if row.Want == nil {
			fmt.Fprintf(&kept, `{"call": {"tool": %s, "args": %s}, "want": %q, "rules": ["%s"]}`+"\n",
				rawjson.Quote(row.Call.GetTool()), row.Call.GetArgsJson(), d.GetEffect(), strings.Join(d.GetRules(), `", "`))
		}
	})
	k.files[testsName] = kept.String()
	return err
}

// fitsTests reports whether an entry is its tool's profile, with which a preset's tests are written.
func fitsTests(e propose.Entry) bool {
	mode, args := policy.Profile(e.Tool, value.Value{})
	return mode == e.Mode && slices.EqualFunc(args, e.Args, func(a, b policy.Arg) bool { return a.Key == b.Key && a.Role == b.Role })
}
