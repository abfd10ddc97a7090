package pdp_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/interlock/interlock/pdp"
)

// archive returns the files as a gzipped tar file.
func (f files) archive(t *testing.T) string {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for name, content := range f {
		must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := w.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	must(t, zipped.Close())
	return out.String()
}

const (
	someSettings = "# café\ntools:\n  ping: {mode: auto}\n"
	someJSON     = "{\n\t\"tools\": {\"ping\": {\"mode\": \"auto\"}}\n}"
	someRego     = "package interlock\n\n# café\ndeny contains {\"rule\": \"big\"} if input.args.n > 9\n"
)

func TestFormsOfAPolicy(t *testing.T) {
	encoded := func(encode func(string) (string, error)) files {
		settings, err := encode(someSettings)
		must(t, err)
		rego, err := encode(someRego)
		must(t, err)
		return files{"p/rules.yaml": settings, "p/own.rego": rego}
	}
	lineEnds := func(end string) files {
		return encoded(func(text string) (string, error) { return strings.ReplaceAll(text, "\n", end), nil })
	}
	withData := strings.Replace(someRego, "9", "data.limits.most", 1)
	for name, test := range map[string]struct {
		path  string
		files files
	}{
		"folder":        {"p", lineEnds("\n")},
		"CRLF":          {"p", lineEnds("\r\n")},
		"CR":            {"p", lineEnds("\r")},
		"BOM":           {"p", encoded(unicode.UTF8BOM.NewEncoder().String)},
		"UTF-16LE":      {"p", encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String)},
		"UTF-16BE":      {"p", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String)},
		"JSON":          {"p", files{"p/rules.json": someJSON, "p/own.rego": someRego}},
		"other names":   {"p/", files{"p/Rules.YML": someSettings, "p/a/b/own.REGO": someRego, "p/.#own.rego -> nowhere": ""}},
		"anchors":       {"p", files{"p/rules.yaml": "---\ntools: {a: &a {mode: ask, safety: high}, ping: {<<: *a, mode: Auto}}\n---\n", "p/own.rego": someRego}},
		"linked folder": {"p", files{"p -> q": "", "q/rules.yaml": someSettings, "q/own.rego": someRego}},
		"bundle folder": {"p", files{"p/.manifest": "{}", "p/rules.yaml": someSettings, "p/own.rego": withData, "p/limits/data.yaml": "most: 9"}},
		"archive":       {"p.tgz", files{"p.tgz": files{"./rules.yaml": someSettings, "./own.rego": someRego, "./._own.rego": "\x00"}.archive(t)}},
		"OPA bundle": {"p.tar.gz", files{"p.tar.gz": files{
			"/.manifest": `{"revision":"1"}`, "/src/own.rego": withData,
			"/data.json": `{"limits":{"most":9},"interlock_settings":` + someJSON + `}`,
		}.archive(t)}},
	} {
		t.Run(name, func(t *testing.T) {
			enterTempDir(t)
			test.files.create(t)
			for _, engine := range engines {
				t.Run(string(engine), func(t *testing.T) {
					p := open(t, test.path, engine)
					expect(t, p, call("ping", `{"n":9}`), "allow tool.auto")
					expect(t, p, call("ping", `{"n":10}`), "deny big")
				})
			}
		})
	}
}

func TestRegoAloneAllowsNoFolderOrHost(t *testing.T) {
	enterTempDir(t)
	create(t, "own.rego", someRego)
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, "own.rego", engine)
			expect(t, p, call("echo", ""), "allow tool.auto")
			expect(t, p, call("ping", ""), "deny tool.default")
			expect(t, p, call("read_file", `{"path":"a"}`), "deny path.outside")
			expect(t, p, call("fetch", `{"url":"https://example.com/"}`), "deny http.host")
		})
	}
}

func TestRevisionIsNamedByContent(t *testing.T) {
	enterTempDir(t)
	files{
		"p/rules.yaml": someSettings, "p/own.rego": someRego,
		"moved/rules.yaml": someSettings, "moved/own.rego": someRego, "moved/notes.md": "",
		"crlf/rules.yaml": strings.ReplaceAll(someSettings, "\n", "\r\n"), "crlf/own.rego": someRego,
		"packed.tgz":          files{"rules.yaml": someSettings, "own.rego": someRego}.archive(t),
		"settings/rules.yaml": someSettings + "default: ask", "settings/own.rego": someRego,
		"rego/rules.yaml": someSettings, "rego/own.rego": strings.Replace(someRego, "9", "8", 1),
		"data/rules.yaml": someSettings, "data/own.rego": someRego, "data/data.json": `{"a":1}`,
	}.create(t)
	first := open(t, "p", pdp.EngineOPA).Revision()
	for path, same := range map[string]bool{
		"p": true, "moved": true, "crlf": true, "packed.tgz": true,
		"settings": false, "rego": false, "data": false, embedded: false,
	} {
		if got := open(t, path, pdp.EngineCompiled).Revision(); got == "" || (got == first) != same {
			t.Errorf("%s has the revision %q, and p has %q", path, got, first)
		}
	}
}

func TestFoldersMustBeAbsolute(t *testing.T) {
	t.Parallel()
	for _, folders := range [][2]string{{"work", t.TempDir()}, {t.TempDir(), ""}} {
		if _, err := pdp.OpenDefault(pdp.WithMemoryState(), pdp.WithFolders(folders[0], folders[1])); err == nil || !strings.Contains(err.Error(), "must be absolute") {
			t.Errorf("%q: got %v", folders, err)
		}
	}
}

func TestAnotherHomeLeavesTheProcessesStatePrivate(t *testing.T) {
	dir := enterTempDir(t)
	create(t, "rules.yaml", "admit: profiled\nallowed_dirs: [.]")
	p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithFolders(dir, dir+"/other"))
	expect(t, p, call("read_file", `{"path": "home/.local/state/interlock/state.db"}`), "deny path.forbidden")
	expect(t, p, call("read_file", `{"path": "home/notes"}`), "allow tool.auto")
}
