package pep_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const settings = `
allowed_dirs: [./workspace]
forbidden_dirs: ["**/.env"]
tools:
  write_file: {}
  delete_file: {}
  pay: {}
  shop/order: {}
  disabled: {enabled: false}
`

const rules = `package interlock

deny contains {"rule": "pay.account", "reason": "frozen"} if input.args.account == 9007199254740993

deny contains {"rule": "pay.guest", "reason": "guests cannot pay"} if "guest" in input.principal.roles

deny contains {"rule": "pay.session", "reason": "ended"} if input.session == "ended"
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a decision point and the one folder that it allows.
func open(t *testing.T, moreSettings string) (p *pdp.PDP, workspace string) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), []byte(settings+moreSettings), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "pay.rego"), []byte(rules), 0o600))
	p, err := pdp.Open(dir, pdp.WithMemoryState(), pdp.WithLogger(slog.New(slog.DiscardHandler)))
	must(t, err)
	t.Cleanup(func() { p.Close() })
	return p, filepath.Join(dir, "workspace")
}

// dial returns a client of an address where nothing listens yet.
func dial(t *testing.T) (client *pep.Client, address string) {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pep%3F?") //nolint:usetesting // t.TempDir can be too long for a socket
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	address = "unix://" + filepath.Join(dir, "pdp.sock")
	client, err = pep.Dial(address)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client, address
}

func serve(t *testing.T, p *pdp.PDP, address string) (stop func()) {
	t.Helper()
	listener, err := pdp.Listen(address)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- p.Serve(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

// bothWays runs a test on p itself, and on a client of it.
func bothWays(t *testing.T, p *pdp.PDP, test func(*testing.T, pep.Decider)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { test(t, p) })
	t.Run("dialled", func(t *testing.T) {
		client, address := dial(t)
		serve(t, p, address)
		test(t, client)
	})
}

// newGuard returns a guard and its log. Its timeout outlasts a busy machine.
func newGuard(decider pep.Decider, options ...pep.Option) (*pep.Guard, *bytes.Buffer) {
	log := new(bytes.Buffer)
	defaults := []pep.Option{pep.WithLogger(slog.New(slog.NewTextHandler(log, nil))), pep.WithTimeout(time.Minute)}
	return pep.New(decider, append(defaults, options...)...), log
}

func call(tool, args string) pep.Call { return pep.Call{Tool: tool, Args: json.RawMessage(args)} }

func wantRefusal(t *testing.T, d pep.Decision, effect, rule string) {
	t.Helper()
	if d.Allowed || d.Args != nil || d.Effect != effect || d.Rule != rule {
		t.Errorf("got allowed=%v, %s by %s (%s); want %s by %s", d.Allowed, d.Effect, d.Rule, d.Reason, effect, rule)
	}
	if d.ID == "" || !strings.Contains(d.Message, rule) || !strings.Contains(d.Message, d.ID) {
		t.Errorf("the message %q does not name the rule and the decision", d.Message)
	}
}

func wantAllow(t *testing.T, d pep.Decision, args string) {
	t.Helper()
	if !d.Allowed || d.Hidden || d.Effect != pb.EffectAllow || string(d.Args) != args {
		t.Errorf("got %s by %s (%s) with %.200s; want an allow with %.200s", d.Effect, d.Rule, d.Reason, d.Args, args)
	}
}
