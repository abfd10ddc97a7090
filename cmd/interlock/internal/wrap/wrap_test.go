package wrap

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var wrapping, undoing = Options{Command: "interlock"}, Options{Command: "interlock", Undo: true}

func file(entry string) string { return `{"mcpServers": {"a": ` + entry + "}}" }

func apply(t *testing.T, text string, o Options, earlier ...[]byte) (string, string) {
	t.Helper()
	after, changes, err := rewrite([]byte(text), earlier, o)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	for _, c := range changes {
		if strings.Contains(c.Before+c.After+c.Note, "hush") {
			t.Errorf("the change shows a secret: %v", c)
		}
	}
	return string(after), changes[0].Note
}

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func TestThereAndBack(t *testing.T) {
	const proxy, header = `"command": "interlock", "args": ["proxy", "--server", "a", `, `"INTERLOCK_HEADER_X_KEY`
	for _, c := range []struct{ before, after, withoutBackup string }{
		{`{"command": "npx", "args": ["--key", "hush", 1], "env": {"K": "hush"}}`, `{` + proxy + `"--", "npx", "--key", "hush", 1], "env": {"K": "hush"}}`, ""},
		{`{"command": "C:\\My Tools\\é.exe"}`, `{` + proxy + `"--", "C:\\My Tools\\é.exe"]}`, ""},
		{`{"command": "x",}`, `{` + proxy + `"--", "x"],}`, ""},
		{`{"command": "x", "args": []}`, `{` + proxy + `"--", "x"]}`, `{"command": "x"}`},
		{`{"command": "other", "args": ["proxy", "--"]}`, `{` + proxy + `"--", "other", "proxy", "--"]}`, ""},
		{
			"{\r\n\t// why\r\n\t\"command\": \"x\" /* c */,\r\n\t\"args\": [\r\n\t\t// first\r\n\t\t\"1\", // one\r\n\t]\r\n}",
			"{\r\n\t// why\r\n\t\"command\": \"interlock\" /* c */,\r\n\t\"args\": [\r\n\t\t\"proxy\",\r\n\t\t\"--server\",\r\n\t\t\"a\",\r\n\t\t\"--\",\r\n\t\t\"x\"," +
				"\r\n\t\t// first\r\n\t\t\"1\", // one\r\n\t]\r\n}", "",
		},
		{`{"url": "${BASE}/mcp?v=2"}`, `{` + proxy + `"--upstream", "${BASE}/mcp?v=2"]}`, ""},
		{
			`{"type": "sse", "url": "http://h/sse", "headers": {"X-Key": "hush", /* c */ "x_key": "${input:k}"}}`,
			`{"type": "stdio", ` + proxy + `"--upstream", "http://h/sse", "--transport", "sse", "--header-env", "X-Key=INTERLOCK_HEADER_X_KEY", ` +
				`"--header-env", "x_key=INTERLOCK_HEADER_X_KEY_"], "env": {` + header + `": "hush", /* c */ ` + header + `_": "${input:k}"}}`, "",
		},
		{
			`{"type": "streamable-http", "url": "https://h", "env": {"A": "1"}, "headers": {"X-Key": "hush"}}`,
			`{"type": "stdio", ` + proxy + `"--upstream", "https://h", "--header-env", "X-Key=INTERLOCK_HEADER_X_KEY"], "env": {"A": "1", ` + header + `": "hush"}}`,
			`{"type": "http", "url": "https://h", "env": {"A": "1"}, "headers": {"X-Key": "hush"}}`,
		},
	} {
		before := "\ufeff" + file(c.before) + " // end"
		after, _ := apply(t, before, wrapping)
		equal(t, "wrapped", after, "\ufeff"+file(c.after)+" // end")
		again, _ := apply(t, after, wrapping)
		equal(t, "wrapped twice", again, after)
		undone, _ := apply(t, after, undoing, []byte(before), []byte(after), []byte("broken"))
		equal(t, "undone", undone, before)
		if undone, _ = apply(t, after, undoing); c.withoutBackup != "" {
			before = "\ufeff" + file(c.withoutBackup) + " // end"
		}
		equal(t, "undone without a backup", undone, before)
	}
}

func TestEditedEntries(t *testing.T) {
	policy := Options{Command: "interlock", Source: []string{"--policy", "/new"}}
	guarded := func(args string) string { return `{"command": "/bin/interlock", "args": ["proxy", ` + args + `]}` }
	for _, c := range []struct {
		o             Options
		before, after string
	}{
		{undoing, guarded(`"--root=/r", /* mine */ "--", "x", "added"`), `{"command": "x", "args": [/* mine */  "added"]}`},
		{undoing, guarded(`"--policy", "p", "x", "--"`), `{"command": "x", "args": ["--"]}`},
		{undoing, `{"command": "interlock" /* a */, "args": ["proxy", "--", "x" /* b */]}`, `{"command": "x" /* a */ /* b */}`},
		{policy, guarded(`"--", "x", "--policy", "own"`), guarded(`"--policy", "/new", "--", "x", "--policy", "own"`)},
		{policy, guarded(`"--pdp=unix:///s", "--header", "K: hush"`), guarded(`"--policy", "/new", "--header", "K: hush"`)},
		{policy, guarded(`"--policy=/new", "--", "x"`), guarded(`"--policy=/new", "--", "x"`)},
		{wrapping, guarded(`"--policy", "/old", "--", "x"`), guarded(`"--policy", "/old", "--", "x"`)},
		{undoing, guarded(`"--servers", "f"`), guarded(`"--servers", "f"`)},
		{undoing, guarded(`"--upstream", "http://h", "--header", "K: v"`), guarded(`"--upstream", "http://h", "--header", "K: v"`)},
	} {
		got, _ := apply(t, file(c.before), c.o, []byte(file(`{"command": "x"}`)))
		equal(t, c.before, got, file(c.after))
	}
}

func TestWhatIsLeftUnguardedSaysWhy(t *testing.T) {
	for entry, want := range map[string]string{
		`{"url": "https://h", "oauth": {"clientId": "c"}}`:           "OAuth",
		`{"url": "https://h", "auth": {"CLIENT_ID": "c"}}`:           "OAuth",
		`{"url": "https://h", "headersHelper": "x"}`:                 "headersHelper",
		`{"url": "unix:///s"}`:                                       "HTTP or SSE",
		`{"url": "https://u:hush@h"}`:                                "secret",
		`{"url": "https://h/mcp?v=2&apiKey=hush"}`:                   "secret",
		`{"url": "https://h/${env:TOKEN}"}`:                          "secret",
		`{"url": "https://h/` + strings.Repeat("hush", 8) + `/mcp"}`: "secret",
		`{"command": "npx server --key hush"}`:                       "move them to args",
		`"a comment"`:                                                "neither",
	} {
		got, note := apply(t, file(entry), wrapping)
		if got != file(entry) || !strings.HasPrefix(note, unguarded) || !strings.Contains(note, want) {
			t.Errorf("%s: got %s and %q, want it unchanged and %q", entry, got, note, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "it is empty",
		"\xff\xfe{\x00}\x00":                 "not UTF-8",
		`{"mcpservers": {"a": {}}}`:          "no server under",
		"{\n\"env\": hush}":                  "line 2, column 8: this is no JSON value",
		`{"path": "C:\hush"}`:                "backslash",
		"\n" + file(`{"args": "x"}`):         `line 2: the server "a": args must be an array`,
		file(`{"url": "a", "url": "b"}`):     "url occurs twice",
		file(`{"url": "a", "command": "b"}`): "both",
	} {
		if _, _, err := rewrite([]byte(text), nil, wrapping); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryClientsSection(t *testing.T) {
	const list = `{"a": {"command": "x"}}`
	after, _ := apply(t, strings.ReplaceAll(`{"mcpServers": L, "projects": {"/p": {"mcpServers": L}, "/q": {}}, "servers": L, "mcp": {"servers": L},
		"mcp.servers": L, "settings": {"mcp": {"servers": L}}, "other": {"servers": L}}`, "L", list), wrapping)
	if strings.Count(after, "interlock") != 6 || !strings.HasSuffix(after, list+"}}") {
		t.Errorf("got %s", after)
	}
}

func TestLinkAndModeStay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs links and modes")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	target, link := filepath.Join(t.TempDir(), "real"), filepath.Join(t.TempDir(), "link")
	must(os.WriteFile(target, []byte(file(`{"command": "x"}`)), 0o600))
	must(os.Chmod(target, 0o640))
	must(os.Symlink(target, link))
	result, err := File(link, Choice{}, wrapping)
	must(err)
	for path, want := range map[string]string{target: "-rw-r-----", link: "L", result.Backup: "-rw-------"} {
		info, err := os.Lstat(path)
		must(err)
		equal(t, path, info.Mode().String()[:len(want)], want)
	}
	if text, _ := os.ReadFile(target); !strings.Contains(string(text), "proxy") {
		t.Errorf("the link's target holds %s", text)
	}
	if _, err := replace(link, []byte("stale"), nil); err == nil || !strings.Contains(err.Error(), "changed meanwhile") {
		t.Errorf("another program's edit is lost: %v", err)
	}
}
