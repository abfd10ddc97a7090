package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

//go:embed policies
var policyFiles embed.FS

// distinctCalls is few enough for every peer's inputs to stay in the processor's
// cache, as an input that has just been built is.
const distinctCalls = 256

// A workload is a policy on disk and calls to decide under it.
type workload struct {
	name, dir     string
	policy        string // dir, or its settings file if it has no Rego
	calls         []*pb.DecideRequest
	compiled, opa *authoring.Workload
	hasState      bool // the calls read and change a memory
}

// A generator makes a call, given the policy's folder.
type generator func(r *rand.Rand, dir string, i int) *pb.DecideRequest

var generators = map[string]generator{"files": fileWrite, "http": httpCall, "roles": roleCall}

var workloadNames = []string{"files", "http", "roles"}

// newWorkload copies one of the folders in policies to a new folder in parent.
func newWorkload(parent, name string, calls int, generate generator) (*workload, error) {
	dir, err := copyPolicy(parent, name)
	if err != nil {
		return nil, err
	}
	err = writeFiles(dir, map[string]string{"work/src/main.go": "", "work/private/plan.txt": "", "work/ref/book.txt": "", "scratch/a.txt": ""})
	if err != nil {
		return nil, err
	}
	return openWorkload(name, dir, calls, generate)
}

func copyPolicy(parent, name string) (dir string, err error) {
	if dir, err = os.MkdirTemp(parent, name); err != nil {
		return "", err
	}
	source, err := fs.Sub(policyFiles, "policies/"+name)
	if err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, source)
}

func openWorkload(name, dir string, calls int, generate generator) (w *workload, err error) {
	w = &workload{name: name, dir: dir, policy: dir}
	if len(w.ownRego()) == 0 {
		w.policy = filepath.Join(dir, "rules.yaml")
	}
	r := rand.New(rand.NewPCG(1, 2))
	for i := range calls {
		w.calls = append(w.calls, generate(r, dir, i))
	}
	if w.compiled, err = authoring.NewWorkload(w.policy, pdp.EngineCompiled, w.calls); err != nil {
		return nil, err
	}
	w.opa, err = authoring.NewWorkload(w.policy, pdp.EngineOPA, w.calls)
	return w, err
}

func (w *workload) ownRego() []string { return must(filepath.Glob(filepath.Join(w.dir, "*.rego"))) }

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// peerPolicy returns one of the files in policies/peers, for this workload's folder.
func (w *workload) peerPolicy(name string) string {
	return strings.ReplaceAll(string(must(policyFiles.ReadFile("policies/peers/"+name))), "ROOT", w.dir)
}

// input returns what our rules see on the i-th call, as Go maps.
func (w *workload) input(i int) map[string]any {
	var input any
	must(0, json.Unmarshal(w.compiled.Input(i), &input))
	return withIntegers(input).(map[string]any)
}

func withIntegers(v any) any {
	switch v := v.(type) {
	case float64:
		return int64(v)
	case []any:
		for i := range v {
			v[i] = withIntegers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withIntegers(v[key])
		}
	}
	return v
}

func request(tool string, args map[string]any) *pb.DecideRequest {
	return &pb.DecideRequest{Tool: tool, ArgsJson: string(must(json.Marshal(args)))}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func write(path string, size int) *pb.DecideRequest {
	return request("write_file", map[string]any{"path": path, "content": strings.Repeat("x", size)})
}

// fileWrite allows half of its calls, and refuses the rest for six reasons.
func fileWrite(r *rand.Rand, dir string, i int) *pb.DecideRequest {
	name := fmt.Sprintf("report-%d.txt", i)
	path, size := pick(r, "work/", "work/src/", "scratch/")+name, r.IntN(200)
	if r.IntN(2) == 0 {
		path = pick(r, "work/private/"+name, "work/src/.env", "work/ref/"+name, "other/"+name, "work/src/main.go", "work/.mcp.json")
	}
	return write(filepath.Join(dir, path), size)
}

// allowedOrForbidden alternates.
func allowedOrForbidden(r *rand.Rand, dir string, i int) *pb.DecideRequest {
	return write(fmt.Sprintf("%s/work/%s/report-%d.txt", dir, [2]string{"src", "private"}[i%2], i), r.IntN(200))
}

func httpCall(r *rand.Rand, _ string, i int) *pb.DecideRequest {
	origin, method := pick(r, "https://api.example.com", "http://docs.example.com", fmt.Sprintf("https://eu-%d.example.org", i)), pick(r, "GET", "post")
	switch r.IntN(6) {
	case 0:
		origin = pick(r, "https://example.org", "https://api.example.com:8443", "https://api.example.com.test")
	case 1:
		method = pick(r, "DELETE", "PUT")
	case 2:
		origin = "ftp://cdn.example.com"
	}
	return request("fetch", map[string]any{"url": fmt.Sprintf("%s/v1/items/%d?full=1", origin, i), "method": method})
}

func roleCall(r *rand.Rand, _ string, i int) *pb.DecideRequest {
	call := pick(r,
		request("lookup_order", map[string]any{"order": i}),
		request("refund", map[string]any{"order": i, "amount": r.IntN(1000)}),
		request("export_report", map[string]any{"rows": r.IntN(15_000)}),
		request("send_email", map[string]any{"to": fmt.Sprintf("user%d@%s", i, pick(r, "example.com", "example.org")), "body": "hello"}),
	)
	roles := pick(r, []string{"support"}, []string{"analyst"}, []string{"staff", "support"}, []string{"support", "finance"})
	if strings.Contains(call.GetArgsJson(), "example.org") {
		roles = []string{"support"} // a first-match peer cannot rank an ask against the default
	}
	call.Principal = &pb.Principal{Id: fmt.Sprintf("agent-%d", i), Roles: roles}
	return call
}
