package install

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
	"github.com/interlock/interlock/pep/hook"
)

// The digests are those that Codex 0.177.4 lists for these hooks.
func TestTrustHashIsThatOfCodex(t *testing.T) {
	doc, err := jsonedit.Parse([]byte(`{"hooks": {
		"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": "echo <é> || exit 2", "timeout": 60}]}],
		"PostToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, h := range handlersOf(doc) {
		got = append(got, trustHash(h))
	}
	want := []string{
		"sha256:323666eb1eeed9d402a8434f17dcc5d20f53879f6763bc6689624a041809773f",
		"sha256:5ebec030354bb14e42dadb9396d4a8f7c02919d792939a667f26a5b710ec1bc3",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAHooksLineIsReadBack(t *testing.T) {
	want := invocation{"/my tools/it's/interlock", []string{"--policy", "/a b/$(c)/*/é\"", "--role", "pi", "--trust-rewrites=false"}}
	h := host{Host: hook.Hosts[0]}
	for _, c := range h.Commands(want.hook(h)) {
		if got, err := parseLine(c.Line, "/home"); err != nil || got.program != want.program || !slices.Equal(got.flags, want.flags) {
			t.Errorf("%s: got %v and %v", c.Line, got, err)
		}
	}
	for _, line := range []string{"echo interlock hook codex", "other hook codex", "lint && interlock hook codex", "interlock audit list", "'"} {
		if hookCall(line) != nil {
			t.Errorf("%s is taken for Interlock's hook", line)
		}
	}
}

func TestAFailedWriteIsRolledBack(t *testing.T) {
	home := t.TempDir()
	old, contested := filepath.Join(home, "old"), filepath.Join(home, "contested")
	for _, path := range []string{old, contested} {
		if err := os.WriteFile(path, []byte("theirs"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := &plan{files: []*file{
		{path: old, before: []byte("theirs"), after: []byte("ours")},
		{path: filepath.Join(home, "a", "b", "new"), after: []byte("ours")},
		{path: contested, before: []byte("stale"), after: []byte("ours")},
	}}
	err := p.commit()
	text, _ := os.ReadFile(old)
	if entries, _ := os.ReadDir(home); err == nil || string(text) != "theirs" || len(entries) != 2 {
		t.Errorf("got %v, %q and %v, want an error and no change", err, text, entries)
	}
}
