// Package demo runs the whole product in one process: an MCP client, a guarded
// MCP server, and a decision point on a Unix socket.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/mcpgo"
)

// policy takes the address of the one web server that it allows.
const policy = `allowed_dirs: [./workspace]
forbidden_dirs: ["**/.env"]
allowed_hosts: ["%s"]
input: {max_length: 4000, injection: deny}
output: {block: [phone]}
tools:
  write_file: {mode: auto}
  http_get: {mode: auto}
  delete_file: {mode: ask}
  send_sms: {safety: high}
`

// Run plays the demo to out. It fails if a call gets another effect than the
// script expects. It leaves nothing behind, even if ctx ends early.
func Run(ctx context.Context, out io.Writer) (err error) {
	dir, err := tempFolder()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	workspace := filepath.Join(dir, "workspace")
	if err := os.Mkdir(workspace, 0o700); err != nil {
		return err
	}

	allowed, err := startSite(ctx)
	if err != nil {
		return err
	}
	defer allowed.Close()
	other, err := startSite(ctx)
	if err != nil {
		return err
	}
	defer other.Close()

	settings := fmt.Sprintf(policy, allowed.Addr)
	point, err := startDecisionPoint(dir, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, point.stop()) }()

	var sent atomic.Int64
	s, guard := newServer(&sent, allowed, other), pep.New(point, pep.WithRoot(workspace), pep.WithLogger(slog.New(slog.DiscardHandler)))
	mcpgo.Protect(s, guard)
	a, err := connect(ctx, s, point)
	if err != nil {
		return err
	}
	defer a.Close()

	fmt.Fprintf(out, "An MCP client calls a guarded MCP server, which asks a decision point over a Unix socket.\n\n"+
		"The policy, in %s:\n\n%s\n\n", dir, indent(settings))
	guard.CheckOutput(ctx, pep.Message{}) // this warms up the output gate
	if err := play(ctx, out, a, script(dir, allowed, other)); err != nil {
		return err
	}
	if err := playPipeline(ctx, out, guard, a); err != nil {
		return err
	}
	if err := playCleanup(ctx, out, dir); err != nil {
		return err
	}
	if err := playSupport(ctx, out, dir); err != nil {
		return err
	}
	return showEffects(out, dir, sent.Load(), allowed, other)
}

// tempFolder is absolute even if TMPDIR is not.
func tempFolder() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "interlock-demo-")
}

// A step is one call, and the effect that it is there to show.
type step struct {
	effect, tool string
	args         map[string]any
}

func script(dir string, allowed, other *site) []step {
	write := func(effect, path string) step {
		return step{effect, "write_file", map[string]any{"path": path, "content": "hi"}}
	}
	return []step{
		write("allow", "notes.txt"),
		write("deny", filepath.Join(dir, "outside.txt")),
		write("deny", "../escape.txt"),
		write("deny", ".env"),
		{"allow", "http_get", map[string]any{"url": "http://" + allowed.Addr + "/"}},
		{"deny", "http_get", map[string]any{"url": "http://" + other.Addr + "/"}},
		{"ask", "delete_file", map[string]any{"path": "notes.txt"}},
		{"ask", "delete_file", map[string]any{"path": "notes.txt", "confirm": true}},
	}
}

func play(ctx context.Context, out io.Writer, a *agent, steps []step) error {
	if err := a.warmUp(ctx, steps); err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  EFFECT\tRULE\tDECISION\tWHOLE CALL\tCALL")
	var last outcome
	for _, s := range steps {
		var err error
		if last, err = a.call(ctx, s); err != nil {
			return err
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s %s\n", last.effect, last.rule, micros(last.deciding), micros(last.total), s.tool, last.args)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, `
DECISION is one gRPC round trip over the socket, with path resolution and the rules.
WHOLE CALL is what the client waited: that, a second round trip for its result,
MCP encoding in this process, and the tool's own work. Each is
a single measurement, taken after warming up the connection and compiling the rules.

An agent cannot approve its own call: "confirm": true changed nothing. It was told:

  %s

`, strings.ReplaceAll(last.text, ". ", ".\n  "))
	return err
}

func micros(d time.Duration) string { return fmt.Sprintf("%5d µs", d.Microseconds()) }

// showEffects looks at what the tools did, not at the decisions.
func showEffects(out io.Writer, dir string, sent int64, allowed, other *site) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Afterwards, on the disk, at the two web servers and in the outbox:\n\n")
	for _, name := range []string{"workspace/notes.txt", "outside.txt", "escape.txt", "workspace/.env", "cache/a.tmp", "cache/b.tmp", "cache/report.txt"} {
		switch content, err := os.ReadFile(filepath.Join(dir, name)); {
		case err == nil:
			fmt.Fprintf(table, "  %s\tholds %q\n", name, content)
		case errors.Is(err, fs.ErrNotExist):
			fmt.Fprintf(table, "  %s\tdoes not exist\n", name)
		default:
			return err
		}
	}
	for _, s := range []*site{allowed, other} {
		fmt.Fprintf(table, "  %s\trequests: %d\n", s.Addr, s.requests.Load())
	}
	fmt.Fprintf(table, "  SMS\tsent: %d\n", sent)
	return table.Flush()
}
