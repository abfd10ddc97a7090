package gate_test

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const windows = `
tools:
  night: {windows: [{days: [Saturday], from: 22:00, to: 2:00, zone: Asia/Shanghai}]}
  office: {windows: [{days: [mon-fri], from: "09:00", to: "17:00", zone: America/New_York}], outside_windows: ask}
  shift: {windows: [{from: "01:30", to: "02:30", zone: America/New_York}]}
  weekend:
    windows:
      - {days: [sat-sun], zone: utc}
      - {days: [fri], from: "20:00", to: "00:00", zone: UTC}
`

func open(t *testing.T, settings string, mode engine.Mode) *point.Revision {
	t.Helper()
	t.Chdir(t.TempDir())
	path := "rules.yaml"
	if err := os.WriteFile(path, []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
	p, err := point.OpenPath(&path, point.Options{Mode: mode, Budget: time.Minute, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return p.Current()
}

// evaluate returns the effect and the rules, and whether OPA had to say so.
func evaluate(t *testing.T, g *point.Revision, request *pb.DecideRequest, now time.Time) (outcome string, onOPA bool) {
	t.Helper()
	run := &gate.DryRun{At: now}
	rules, input, err := g.Prepare(t.Context(), run, request)
	if err != nil {
		t.Fatal(err)
	}
	var verdict engine.Verdict
	rules.Evaluate(input, &verdict)
	d := g.Decide(t.Context(), run, request)
	return d.GetEffect() + " " + strings.Join(d.GetRules(), ","), verdict.OnOPA
}

func TestNoFamilyFallsBackToOPA(t *testing.T) {
	g := open(t, `
allowed_dirs: [.]
forbidden_dirs: ["**/rules.yaml"]
read_only_dirs: [ref]
sensitive_dirs: [ci]
allowed_commands: [rg, env, go]
sql: {max_rows: 5, forbidden_tables: [secrets], forbidden_statements: [drop]}
admit: profiled
tools:
  run: {args: {command: shell}}
  find: {args: {path: search}}
  deploy: {requires: {roles: [ops], scopes: [prod]}}
`, engine.Compiled)
	for _, c := range [][3]string{
		{"query", `{"sql": "SELECT lower(a) FROM b"}`, "allow tool.auto"},
		{"query", `{"sql": "SELECT odd(a) FROM b"}`, "ask sql.unknown"},
		{"query", `{"sql": "DROP TABLE secrets; SELECT nextval('a')"}`, "deny sql.read_only,sql.statement,sql.table"},
		{"query", `{"sql": "SELEC"}`, "deny sql.syntax"},
		{"run", `{"command": "env rg a"}`, "allow tool.auto"},
		{"run", `{"command": "A=1 ls -R . ci $B; go ref /"}`, "ask path.outside,path.read_only,risk.sensitive,shell.command,shell.unknown,shell.variable"},
		{"run", `{"command": "("}`, "deny shell.syntax"},
		{"find", `{"path": "."}`, "deny path.reveals"},
		{"directory_tree", `{"path": "."}`, "allow tool.auto"},
		{"deploy", `{}`, "deny caller.role,caller.scope"},
	} {
		if got, onOPA := evaluate(t, g, &pb.DecideRequest{Tool: c[0], ArgsJson: c[1]}, time.Now()); got != c[2] || onOPA {
			t.Errorf("%s: got %s (on OPA: %v), want %s", c[1], got, onOPA, c[2])
		}
	}
}

// Only here can a test choose the time.
func TestWindows(t *testing.T) {
	for _, mode := range []engine.Mode{engine.Compiled, engine.Reference} {
		g := open(t, windows, mode)
		for _, c := range [][3]string{
			{"night", "Sat 2030-01-05 13:59:59", "deny tool.window"},
			{"night", "Sat 2030-01-05 14:00:00", "allow tool.auto"},
			{"night", "Sat 2030-01-05 17:59:59", "allow tool.auto"}, // Sunday there
			{"night", "Sat 2030-01-05 18:00:00", "deny tool.window"},
			{"night", "Fri 2030-01-04 17:00:00", "deny tool.window"}, // early on Saturday there
			{"office", "Fri 2030-03-08 13:30:00", "ask tool.window"},
			{"office", "Mon 2030-03-11 13:30:00", "allow tool.auto"}, // summer time has begun
			{"office", "Sat 2030-03-16 15:00:00", "ask tool.window"},
			{"shift", "Sun 2030-03-10 06:59:00", "allow tool.auto"},
			{"shift", "Sun 2030-03-10 07:00:00", "deny tool.window"}, // the clock jumps to 03:00
			{"shift", "Sun 2030-11-03 05:45:00", "allow tool.auto"},
			{"shift", "Sun 2030-11-03 06:15:00", "deny tool.window"}, // and here it is 01:15 again
			{"shift", "Sun 2030-11-03 06:45:00", "allow tool.auto"},
			{"weekend", "Fri 2030-01-04 19:59:00", "deny tool.window"},
			{"weekend", "Fri 2030-01-04 23:59:00", "allow tool.auto"},
			{"weekend", "Sun 2030-01-06 23:59:59", "allow tool.auto"},
			{"weekend", "Mon 2030-01-07 00:00:00", "deny tool.window"},
		} {
			now, err := time.Parse("Mon "+time.DateTime, c[1])
			if err != nil {
				t.Fatal(err)
			}
			if got, onOPA := evaluate(t, g, &pb.DecideRequest{Tool: c[0]}, now); got != c[2] || onOPA != (mode == engine.Reference) {
				t.Errorf("%s at %s UTC: got %s (on OPA: %v), want %s", c[0], c[1], got, onOPA, c[2])
			}
		}
	}
}
