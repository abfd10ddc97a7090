package pdp_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/leaktest"
	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestMain(m *testing.M) { leaktest.Main(m, pgtest.Stop) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func realTempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// enterTempDir makes a new folder the working one, with the home folder in it
// as home, and returns its real path.
func enterTempDir(t *testing.T) string {
	t.Helper()
	dir := realTempDir(t)
	t.Chdir(dir)
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("INTERLOCK_STATE", "")
	return dir
}

// create makes a file, a folder ("name/") or a link ("name -> target").
func create(t *testing.T, name, content string) {
	t.Helper()
	name, target, isLink := strings.Cut(name, " -> ")
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	if isLink {
		must(t, os.Symlink(target, name))
	} else if !strings.HasSuffix(name, "/") {
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

// files maps the names that create takes to their content.
type files map[string]string

func (f files) create(t *testing.T) {
	t.Helper()
	for name, content := range f {
		create(t, name, content)
	}
}

// Every decision test runs on each of these.
var engines = []pdp.Engine{pdp.EngineCompiled, pdp.EngineOPA}

// embedded stands for the embedded policy where a policy's path is expected.
const embedded = "(embedded)"

// open sets a budget that a busy machine cannot use up.
func open(t *testing.T, path string, engine pdp.Engine, more ...pdp.Option) *pdp.PDP {
	t.Helper()
	options := append([]pdp.Option{
		pdp.WithEngine(engine), pdp.WithBudget(time.Minute), pdp.WithLogger(slog.New(slog.DiscardHandler)), pdp.WithMemoryState(),
	}, more...)
	var p *pdp.PDP
	var err error
	if path == embedded {
		p, err = pdp.OpenDefault(options...)
	} else {
		p, err = pdp.Open(path, options...)
	}
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func call(tool, args string) *pb.DecideRequest { return &pb.DecideRequest{Tool: tool, ArgsJson: args} }

func decide(t *testing.T, p *pdp.PDP, request *pb.DecideRequest) *pb.DecideResponse {
	t.Helper()
	d, err := p.Decide(t.Context(), request)
	must(t, err)
	return d
}

func filter(t *testing.T, p *pdp.PDP, tools ...*pb.Tool) []*pb.ToolVisibility {
	t.Helper()
	response, err := p.FilterTools(t.Context(), &pb.FilterToolsRequest{Tools: tools})
	must(t, err)
	if len(response.GetTools()) != len(tools) || response.GetRevision() != p.Revision() {
		t.Fatalf("FilterTools(%v) = %v", tools, response)
	}
	return response.GetTools()
}

// outcome returns the effect and the rules, as in "deny path.forbidden,path.outside".
func outcome(d *pb.DecideResponse) string {
	return d.GetEffect() + " " + strings.Join(d.GetRules(), ",")
}

func expect(t *testing.T, p *pdp.PDP, request *pb.DecideRequest, want string) *pb.DecideResponse {
	t.Helper()
	d := decide(t, p, request)
	if outcome(d) != want {
		t.Errorf("%s %.200s: got %s (%.200s), want %s", request.GetTool(), request.GetArgsJson(), outcome(d), d.GetReason(), want)
	}
	return d
}
