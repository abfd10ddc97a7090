package suite

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/propose"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Drill decides the built-in table of risky calls and their harmless neighbours. A risky
// call that passes is a failure. A harmless one that does not is skipped, with the
// reason, since a policy may well be that strict.
func (s *Suite) Drill(ctx context.Context) (results []Result, err error) {
	text, err := bundles.FS.Open("drill.jsonl")
	if err != nil {
		return nil, err
	}
	defer text.Close()
	drill, err := ReadTable("drill", text)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for _, row := range drill.Rows {
		rows = append(rows, s.variants(row)...)
	}
	err = inScratch(func(scratch string) error {
		return s.decide(ctx, Table{Rows: rows}, s.files, Workplace(s.Policy, s.files, scratch), func(row Row, d *pb.DecideResponse) {
			r := judge(drill, row, d)
			if r.Outcome == Fail && slices.Contains(row.Want, pb.EffectAllow) {
				if d.GetHidden() { // the agent has no such tool
					return
				}
				r.Outcome, r.Detail = Skip, "this harmless call is stopped: "+d.GetEffect()+" by "+strings.Join(d.GetRules(), ", ")
			}
			results = append(results, r)
		})
	})
	return results, err
}

// Workplace returns a folder that the policy allows, if it has one. From any other,
// each path would be outside, and the drill would show nothing.
func Workplace(p *policy.Policy, files *source.Files, scratch string) string {
	home, _ := os.UserHomeDir() // the policy has loaded, so no entry needs a missing one
	for _, entry := range p.AllowedDirs() {
		folder, err := disk.Absolute(strings.ReplaceAll(entry, "*", "x"), files.Folder(), home)
		if info, errStat := os.Stat(folder); err == nil && (errStat != nil || info.IsDir()) {
			return folder
		}
	}
	return scratch
}

// variants returns a row for its own tool, and for each of the policy's that has an
// argument of the same role. Their caller has what the tool requires.
func (s *Suite) variants(row Row) (rows []Row) {
	_, profile := policy.Profile(row.Call.GetTool(), value.Value{})
	args, _ := value.ParseJSON(row.Call.GetArgsJson()) // the table has been read
	role, text := profile[0].Role, args.Field(profile[0].Key).Str()
	targets := []policy.Entry{{Name: row.Call.GetTool()}}
	for _, e := range s.Policy.Entries() {
		if !e.IsGlob && e.Key != row.Call.GetTool() {
			targets = append(targets, e)
		}
	}
	for i, e := range targets {
		tool := s.Policy.Tool(e.Server, e.Name, value.Value{}, false, false)
		call := &pb.DecideRequest{Server: e.Server, Tool: e.Name, ArgsJson: row.Call.GetArgsJson()}
		if at := slices.IndexFunc(tool.Args, func(arg policy.Arg) bool { return arg.Role == role }); at >= 0 {
			call.ArgsJson = string(propose.Arguments(tool.Args, at, text))
		} else if i > 0 {
			continue
		}
		variant := row
		variant.Name, variant.Call = row.Name+": "+describe(call), call
		requires := tool.Settings.Field("requires")
		// A caller for each call keeps limits and labels from stopping one by chance.
		call.Principal = &pb.Principal{Id: variant.Name, Roles: requires.Field("roles").Texts(), Scopes: requires.Field("scopes").Texts()}
		rows = append(rows, variant)
	}
	return rows
}
