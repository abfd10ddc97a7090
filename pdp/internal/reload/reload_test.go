package reload

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A fixture is a Reloader that looks only when its test says so.
type fixture struct {
	*Reloader
	t   *testing.T
	log bytes.Buffer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func rule(id string) string {
	return fmt.Sprintf("package interlock\n\ndeny contains {\"rule\": %q, \"reason\": \"no\"} if input.tool == \"x\"\n", id)
}

func open(t *testing.T, path, state string) *fixture {
	t.Helper()
	f := &fixture{t: t}
	log := slog.New(slog.NewTextHandler(&f.log, nil))
	p, err := point.OpenPath(&path, point.Options{Log: log, State: state, Budget: time.Minute})
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	f.Reloader, err = New(t.Context(), p, p.Current().Files, nil, log)
	must(t, err)
	return f
}

func (f *fixture) decide() *pb.DecideResponse {
	return f.point.Current().Serve(f.t.Context(), &pb.DecideRequest{Tool: "x"})
}

// settles checks the rule in force after enough looks, and what they have logged.
func (f *fixture) settles(rule, logged string) {
	f.t.Helper()
	f.log.Reset()
	for range steadyLooks {
		f.look(f.t.Context())
		f.lockAndFollowState(f.t.Context())
	}
	if got := f.decide().GetRule(); got != rule || !strings.Contains(f.log.String(), logged) || (logged == "") != (f.log.Len() == 0) {
		f.t.Fatalf("got %s, want %s and %q in the log:\n%s", got, rule, logged, &f.log)
	}
}

const swapped, refused = "another revision", "the changed policy is refused"

func TestEditorsSave(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "p/p.rego", rule("zero"))
	f := open(t, "p", "")
	f.settles("zero", "")
	for _, c := range [][3]string{
		{rule("one"), "one", swapped},
		{rule("two") + "deny contains {", "one", "p.rego:4"},
		{rule("three"), "three", swapped},
		{"\uFEFF" + strings.ReplaceAll(rule("three"), "\n", "\r\n"), "three", ""},
	} {
		write(t, "p/.p.rego.swp", c[0])
		must(t, os.Rename("p/.p.rego.swp", "p/p.rego"))
		f.settles(c[1], c[2])
		f.settles(c[1], "")
	}
	write(t, "p/déjà/new.rego", rule("added"))
	f.settles("added", swapped)
	must(t, os.RemoveAll("p/déjà"))
	f.settles("added", "has just been removed")
	must(t, os.Chtimes("p", time.Time{}, time.Now().Add(-removalTime)))
	f.settles("three", swapped)
}

func TestMountedVolume(t *testing.T) {
	t.Chdir(t.TempDir())
	publish := func(version, text string) {
		write(t, version+"/p.rego", text)
		must(t, os.Symlink(version, "..new"))
		must(t, os.Rename("..new", "..data"))
	}
	publish("..1", rule("one"))
	must(t, os.Symlink("..data/p.rego", "p.rego"))
	f := open(t, ".", "")
	publish("..2", rule("two"))
	f.settles("two", swapped)

	publish("..3", rule("two")) // the same text, in a file that is not yet protected
	f.settles("two", swapped)
	d := f.point.Current().Serve(t.Context(), &pb.DecideRequest{Tool: "write_file", ArgsJson: `{"path":"..3/p.rego","content":""}`})
	if !strings.Contains(fmt.Sprint(d.GetRules()), "path.protected") {
		t.Error(d)
	}
}

func TestWhatIsNotWholeIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	const start, rest = "default: allow\n", "tools: {x: {mode: deny}}\n"
	write(t, "p/rules.yaml", start+rest)
	write(t, "p/other.rego", strings.Replace(rule("other"), `"x"`, `"y"`, 1))
	f := open(t, "p", "")

	must(t, os.Rename("p", "away"))
	f.settles("tool.deny", refused)
	must(t, os.Rename("away", "p"))
	f.settles("tool.deny", swapped)
	write(t, "p/rules.yaml", "")
	f.settles("tool.deny", "settings are gone or empty")
	must(t, os.Remove("p/rules.yaml"))
	f.settles("tool.deny", "")

	for range steadyLooks { // a start that is valid, but does not last
		write(t, "p/rules.yaml", start)
		f.look(t.Context())
		write(t, "p/rules.yaml", start+"#")
		f.look(t.Context())
		if f.decide().GetRule() != "tool.deny" {
			t.Fatal("a passing state was loaded")
		}
	}
	if runtime.GOOS == "linux" {
		slow, err := os.Create("p/rules.yaml")
		must(t, err)
		fmt.Fprint(slow, start)
		f.settles("tool.deny", "still open for writing")
		fmt.Fprint(slow, strings.Replace(rest, "deny", "ask", 1))
		must(t, slow.Close())
		f.settles("tool.ask", swapped)
	}

	must(t, os.Remove("p/rules.yaml"))
	must(t, f.Reload(t.Context()))
	f.settles("tool.default", "")
}

func TestRollbackReachesEveryProcessAndLastsUntilAChange(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "p.rego", rule("good"))
	place := t.TempDir()
	a, b := open(t, "p.rego", place), open(t, "p.rego", place)
	both := func(rule, logged string) {
		t.Helper()
		a.settles(rule, logged)
		b.settles(rule, logged)
	}
	rollBack := func(id string) {
		r, _, err := a.point.Shared().Revision(t.Context(), "", id[:8])
		must(t, err)
		must(t, a.point.Actions.Act(t.Context(), "ops", func(act state.Action) (*pb.AuditRecord, error) {
			return new(pb.AuditRecord), act.RollBack(r.Source, r.Id, "")
		}))
	}
	good := a.decide().GetRevision()
	write(t, "p.rego", rule("bad"))
	both("bad", swapped)
	bad := a.decide().GetRevision()
	rollBack(good)
	both("good", "after=rollback")
	must(t, a.Reload(t.Context()))
	a.settles("good", "")
	open(t, "p.rego", place).settles("good", "")

	rollBack(bad)
	both("bad", swapped)
	rollBack(good)
	write(t, "p.rego", "package")
	both("good", refused)
	write(t, "p.rego", rule("mended"))
	a.settles("mended", swapped)
	b.look(t.Context())
	if b.decide().GetRule() != "good" {
		t.Error("what was rolled back has returned")
	}
	b.settles("mended", swapped)
	write(t, "p.rego", rule("bad"))
	both("bad", swapped)
}

// The benchmarks do the same a thousand times.
func TestReloadsUnderLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "p.rego", rule("0"))
	f := open(t, "p.rego", t.TempDir())
	var rules sync.Map // by revision
	var over atomic.Bool
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() {
			for ; !over.Load(); time.Sleep(100 * time.Microsecond) {
				d := f.decide()
				if known, _ := rules.LoadOrStore(d.GetRevision(), d.GetRule()); known != d.GetRule() || d.GetReason() != "no" {
					t.Errorf("after %s came %v", known, d)
					return
				}
			}
		})
	}
	var gates []weak.Pointer[point.Revision]
	for i := range 20 {
		gates = append(gates, weak.Make(f.point.Current()))
		write(t, "p.rego", rule(fmt.Sprint(i+1)))
		if err := f.Reload(t.Context()); err != nil || f.decide().GetRule() != fmt.Sprint(i+1) {
			t.Errorf("reload %d: %v", i, err)
		}
	}
	over.Store(true)
	callers.Wait()
	for i, g := range gates {
		for try := 0; g.Value() != nil; try++ { // a pool lets go only after some collections
			runtime.GC()
			if try == 10 {
				t.Fatalf("revision %d is still in memory", i)
			}
		}
	}
}
