package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const suite = "testdata/node/node_modules/@modelcontextprotocol/conformance/dist/index.js"

func needSuite(t *testing.T) {
	t.Helper()
	_, err := os.Stat(suite)
	need(t, "`npm ci` in cmd/interlock/testdata/node", err)
	need(t, "Node 22", exec.Command("node", "-e", `process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)`).Run())
}

// conformance returns the line of each scenario. It leaves out the tasks extension,
// which the Go SDK lacks, and the resuming of streams, which is optional.
func conformance(t *testing.T, url, revision string, required int) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "node", suite, "server", "--url", url, "--requirements", revision).CombinedOutput()
	_, summary, _ := strings.Cut(string(out), "=== SUMMARY ===")
	var lines []string
	passed := 0
	for _, found := range regexp.MustCompile(`(?m)^(\S) (\S+): \d+ passed.*`).FindAllStringSubmatch(summary, -1) {
		if scored := !strings.Contains(summary, " "+found[2]+" ("); scored && found[1] == "✓" {
			passed++
		}
		if !strings.HasPrefix(found[2], "tasks-") && found[2] != "server-sse-polling" {
			lines = append(lines, found[0])
		}
	}
	if err != nil || passed != required {
		t.Fatalf("%d of the %d scenarios of %s passed: %v\n%s", passed, required, revision, err, out[max(0, len(out)-6000):])
	}
	return lines
}

func TestConformanceThroughTheProxy(t *testing.T) {
	t.Parallel()
	needSuite(t)
	server := build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	policy := writeFile(t, "rules.yaml", "default: allow")
	overStdio := listening(t, "proxy", "--policy", policy, "--listen", "127.0.0.1:0", "--", server) + "/mcp"
	for _, c := range []struct {
		revision, stateless string
		required            int
	}{{"2025-11-25", "false", 30}, {"2026-07-28", "true", 37}} {
		address := freeAddress(t)
		background(t, exec.Command(server, "-http", address, "-stateless="+c.stateless), address)
		direct := "http://" + address + "/mcp"
		guarded := listening(t, "proxy", "--policy", policy, "--listen", "127.0.0.1:0", "--upstream", direct) + "/mcp"
		if diff := cmp.Diff(conformance(t, direct, c.revision, c.required), conformance(t, guarded, c.revision, c.required)); diff != "" {
			t.Errorf("%s, directly and through the proxy:\n%s", c.revision, diff)
		}
		conformance(t, overStdio, c.revision, c.required)
	}
}

// TestConformanceOfTheMiddleware puts it into mcp-go's own conformance server.
func TestConformanceOfTheMiddleware(t *testing.T) {
	t.Parallel()
	needSuite(t)
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/mark3labs/mcp-go").Output()
	check(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "examples", "conformance", "main.go"))
	check(t, err)
	// The imports are unused, and the build fails, if the second edit finds no place.
	guarded := strings.NewReplacer(
		"import (", `import ("github.com/interlock/interlock/pep"; "github.com/interlock/interlock/pep/mcpgo";`,
		"mcpServer.EnableSampling()", `mcpServer.EnableSampling(); point, _ := pep.Dial(os.Args[1]); mcpgo.Protect(mcpServer, pep.New(point))`,
	).Replace(string(source))
	address := freeAddress(t)
	cmd := exec.Command(build(t, writeFile(t, "main.go", guarded)), serve(t, "--policy", writeFile(t, "rules.yaml", "default: allow")))
	cmd.Env = append(os.Environ(), "CONFORMANCE_ADDR="+address)
	background(t, cmd, address)
	conformance(t, "http://"+address+"/mcp", "2025-11-25", 30)
}
