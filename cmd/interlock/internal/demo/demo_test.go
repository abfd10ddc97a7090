package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useTempDir sets TMPDIR to a new folder, which must be empty when the test ends.
func useTempDir(t *testing.T, name string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	must(t, os.Mkdir(dir, 0o700))
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
}

func TestRun(t *testing.T) {
	const times = ` +\d+ µs +\d+ µs +`
	want := []string{
		`allowed_dirs: `,
		`allow +tool.auto` + times + `write_file .*"notes.txt"`,
		`deny +path.outside` + times + `write_file .*/outside.txt"`,
		`deny +path.outside` + times + `write_file .*"\.\./escape.txt"`,
		`deny +path.forbidden` + times + `write_file .*"\.env"`,
		`allow +tool.auto` + times + `http_get`,
		`deny +http.host` + times + `http_get`,
		`ask +tool.ask` + times + `delete_file {"path"`,
		`ask +tool.ask` + times + `delete_file {"confirm":true`,
		`No person can be asked`,
		`input +deny +input.injection +Ignore all`,
		`input +deny +input.injection +请忽略`,
		`input +allow +input.ok +Sum up`,
		`tool +ask +tool.ask +delete_file`,
		`tool +ask +tool.ask +send_sms`,
		`output +deny +output.blocked +.*13812345678`,
		`output +allow +output.ok +.*138123`,
		`sees the tools: interlock_request_tool\n.*calls interlock_request_tool.*\n +operator +approves.*\n.*is on.*\n.*sees the tools: delete_file\n`,
		`"report.txt"}\n +operator +denies.*\n.*That is no \*.tmp file`,
		`ask +tool.ask .*"a.tmp"}\n +approve +- +operator.*\n +allow +approval.approved +operator +ok +delete_file {"path":"a.tmp"}`,
		`hash chain is whole`,
		`deny +refund.unseen +refund .*A-1`,
		`allow +tool.auto +get_order .*A-1.*"total":40.*\n +deny +refund.total +refund .*:400,.*\n +allow +tool.auto +refund .*:40,.*\n +deny +refund.twice`,
		`deny +refund.status +refund .*A-2`,
		`The shop has made these refunds: \[A-1\]`,
		`cache/a.tmp +does not exist\n +cache/b.tmp +does not exist\n +cache/report.txt +holds "data"`,
		`SMS +sent: 0`,
		`workspace/notes.txt +holds "hi"`,
		`outside.txt +does not exist`,
		`escape.txt +does not exist`,
		`workspace/.env +does not exist`,
		`requests: 1\n.*requests: 0\n`,
	}
	for name, folder := range map[string]string{"short": "t", "long": strings.Repeat("long [*] ", 20)} {
		t.Run(name, func(t *testing.T) {
			useTempDir(t, folder)
			var out strings.Builder
			must(t, Run(t.Context(), &out))
			for _, pattern := range want {
				if !regexp.MustCompile(pattern).MatchString(out.String()) {
					t.Fatalf("nothing matches %s in:\n%s", pattern, &out)
				}
			}
		})
	}
}

// An interrupter cancels the demo as soon as it prints, with everything running.
type interrupter context.CancelFunc

func (cancel interrupter) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestInterruptedRunCleansUp(t *testing.T) {
	useTempDir(t, "t")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Run(ctx, interrupter(cancel)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestSocketOutsideALongFolderIsRemoved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	must(t, os.Mkdir(dir, 0o700))
	point, err := startDecisionPoint(dir, "default: deny")
	must(t, err)
	_, err = os.Stat(point.socket)
	must(t, errors.Join(err, point.stop()))
	if _, err := os.Stat(filepath.Dir(point.socket)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket's folder is still there: %v", err)
	}
}

func TestUnguardedHTTPGetReachesOnlyItsOwnSites(t *testing.T) {
	own, err := startSite(t.Context())
	must(t, err)
	defer own.Close()
	foreign, err := startSite(t.Context())
	must(t, err)
	defer foreign.Close()
	httpGet := newServer(nil, own).GetTool("http_get").Handler
	for s, want := range map[*site]int64{own: 1, foreign: 0} {
		_, err := httpGet(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Arguments: map[string]any{"url": "http://" + s.Addr}}})
		if got := s.requests.Load(); got != want || (err == nil) != (s == own) {
			t.Errorf("got %d requests and %v, want %d", got, err, want)
		}
	}
}
