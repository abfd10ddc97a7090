//go:build unix

package shell

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/disk"
)

// TestAgainstRealShells runs generated lines whose only program records its
// arguments and folder. All that a shell did must have been reported, unless the
// line was reported as unknown.
func TestAgainstRealShells(t *testing.T) {
	dir := new(disk.View).Physical(t.TempDir())
	record := filepath.Join(dir, "record")
	for _, name := range []string{"bin/probe", "work/a.txt", "work/b c.txt", "work/.hidden", "work/sub/deep/d.txt"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		script := "#!/bin/sh\nIFS='|'; printf '%s\\n' \"$(pwd -P)|$*\" >>'" + record + "'; [ \"$1\" != fail ]\n"
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755))
	}
	env := Environment{Cwd: filepath.Join(dir, "work"), Home: filepath.Join(dir, "work", "sub")}
	must(t, os.Symlink("sub/deep", filepath.Join(env.Cwd, "link")))

	for _, name := range []string{"bash", "dash"} {
		shell, err := exec.LookPath(name)
		if err != nil && os.Getenv("INTERLOCK_TEST_ALL") == "" {
			t.Skipf("this test needs %s", name)
		}
		must(t, err)
		g, compared := generator{rand.New(rand.NewPCG(1, 2)), name == "bash"}, 0
		for range 500 {
			text := "v=a.txt; " + g.line(2)
			line, err := Parse(text, env)
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if len(line.Unknown) > 0 {
				continue
			}
			must(t, os.WriteFile(record, nil, 0o644))
			cmd := exec.Command(shell, "-c", text)
			cmd.Dir, cmd.Env = env.Cwd, []string{"HOME=" + env.Home, "PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")}
			_, _ = cmd.CombinedOutput() // the line may fail; this waits for its background jobs too
			calls, err := os.ReadFile(record)
			must(t, err)
			for call := range strings.Lines(string(calls)) {
				folder, args, _ := strings.Cut(strings.TrimSuffix(call, "\n"), "|")
				ran := slices.ContainsFunc(line.Commands, func(c Command) bool { return c.Words[0] == "probe" && strings.Join(c.Words[1:], "|") == args })
				there := slices.ContainsFunc(line.Paths, func(p Path) bool { return new(disk.View).Physical(p.Folder) == folder })
				compared++
				if !ran || !there {
					t.Errorf("%s -c %q ran probe %q in %s, but the report is %+v", name, text, args, folder, line)
				}
			}
		}
		if compared < 300 {
			t.Errorf("only %d calls by %s were compared", compared, name)
		}
	}
}

type generator struct {
	*rand.Rand
	bash bool
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) word() string {
	if g.bash && g.IntN(6) == 0 {
		return g.pick("{a,b}.txt", "x{1..3}", `$'a\x41'`, "{s,l}*", "$v{a,b}")
	}
	if g.IntN(5) == 0 {
		return g.pick("$v", `"$v"`, `"a${v}b"`, "$v*", "${v%.txt}", `"${v##*/}"`, `"$PWD"`, "$HOME/d", "$(pwd)", `"$(basename "$v")"`, "$(dirname a/b/c)", "$(seq 2 3)")
	}
	return g.pick("x", "fail", `'a;b'`, `"a b"`, `a\ b`, `a\;b`, `"a\"b"`, `'a'"b"c`, "*.txt", "*", "*/*", "?.t[x]t", "../*", `"*"`, `\*`,
		"~", "~/d", `'~'`, "a#b", `"$(cat <<'E'`+"\nsome text\nE\n)\"", "a\\\nb", `"\$x"`, "2>&1", ">/dev/null")
}

func (g generator) line(depth int) string {
	if depth == 0 {
		if g.IntN(5) == 0 {
			return g.pick("v=a", "v=", "v='b c.txt'", "v=sub/deep", `v="$v"x`, "v=~/d", "v=*", "v=y :", "v=$(pwd)", "export v=z")
		}
		if g.IntN(4) == 0 {
			return g.pick("cd sub", "cd link", "cd link/..", "cd -P link/..", "cd nowhere", "cd", "command cd sub", "cd sub </nowhere")
		}
		return g.pick("", "", "env ", "nice -n 1 ", "command ", "env -u A -- ") + g.pick("probe", `pro\be`, `"pr"obe`) + " " + g.word() + " " + g.word()
	}
	a, b := g.line(depth-1), g.line(depth-1)
	quoted := "'" + strings.ReplaceAll(a, "'", `'\''`) + "'"
	return g.pick(a+" && "+b, a+" || "+b, a+"; "+b, a+"\n"+b, a+" | { "+b+"; }", "( "+a+" ) ; "+b, "{ "+a+"; } && "+b, "{ "+a+"; } & "+b,
		"if "+a+"; then "+b+"; else probe else; fi", "{ ! { "+a+"; }; } && "+b, "eval "+quoted+"; "+b, a+" # ; probe comment\n"+b,
		"for v in x *.txt; do "+a+"; done; "+b, "for i in 1 2; do "+a+" && continue; "+b+"; done", "for i in 1 2; do "+a+" || break; v=w; done; "+b,
		"while probe fail; do "+a+"; done; "+b, "case $v in a*) "+a+";; *) "+b+";; esac; probe $v")
}

// TestAgainstRealFind runs generated expressions. Each file that find gives to xargs must have been reported.
func TestAgainstRealFind(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.go", "B.GO", ".env", "src/a.go", "src/.env", "src/deep/c.txt", "skip/a.go", "skip/src/d.txt"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	must(t, os.Symlink(".env", filepath.Join(dir, "link.go")))
	g, compared, spared := generator{Rand: rand.New(rand.NewPCG(3, 4))}, 0, 0
	for range 300 {
		find := "find " + g.pick("", ".", "src", "src/ skip", "./src/deep") + g.pick("", "", " -maxdepth 1", " -mindepth 2") + " " + g.expression(2)
		line, err := Parse(find+" | xargs wc", Environment{Cwd: dir})
		must(t, err)
		cmd := exec.Command("sh", "-c", find)
		cmd.Dir = dir
		out, err := cmd.Output()
		if len(line.Unknown) > 0 || err != nil { // BSD find needs a root
			continue
		}
		reported := func(name string) bool {
			return slices.ContainsFunc(line.Paths, func(p Path) bool { return p.Possible && filepath.Clean(p.Word) == filepath.Clean(name) })
		}
		for name := range strings.FieldsSeq(string(out)) {
			if compared++; !reported(name) {
				t.Errorf("%s prints %s, but the report is %+v", find, name, line.Paths)
			}
		}
		if !reported(".env") && !reported("src/.env") {
			spared++
		}
	}
	if compared < 300 || spared < 50 {
		t.Errorf("%d names were compared, and %d expressions left out .env", compared, spared)
	}
}

func (g generator) expression(depth int) string {
	if depth == 0 {
		return g.pick("-name '*.go'", "-iname 'b*'", "-name skip", "-name src", "-name '?.go'", "-path './src/*'", "-path '*/deep'", "-type f", "-type d",
			"-type l", "-prune", "-print", "-size -1", "-empty", "-name .")
	}
	a, b := g.expression(depth-1), g.expression(depth-1)
	return g.pick(a+" "+b, a+" -a "+b, a+" -o "+b, "! "+a, `-not \( `+a+` \) `+b, `\( `+a+" -o "+b+` \)`, a+" -prune -o "+b+" -print")
}

func TestAgainstRealGitIndex(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("INTERLOCK_TEST_ALL") == "" {
		t.Skip("this test needs git")
	}
	dir := new(disk.View).Physical(t.TempDir())
	run := func(folder, text string) []string {
		cmd := exec.Command("sh", "-c", text)
		cmd.Dir, cmd.Env = folder, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	supplied := func(folder, text string) (all []string) {
		line, err := Parse(text+" | xargs wc", Environment{Cwd: folder})
		must(t, err)
		for _, p := range line.Paths {
			if p.Possible {
				all = append(all, filepath.Clean(p.Word))
			}
		}
		return all
	}
	run(dir, "git init -q && mkdir -p src/deep src2 && touch .env a.go b.txt src/c.go src/deep/d.txt src2/e.go && git add src src2 a.go && git write-tree && git add -N b.txt")
	for _, folder := range []string{dir, filepath.Join(dir, "src")} {
		for _, text := range []string{"git ls-files", "git ls-files src", "git ls-files deep/ a.go", "git ls-files '*.go'"} {
			if got, want := supplied(folder, text), run(folder, text); !slices.Equal(got, want) {
				t.Errorf("%s in %s: got %q, want %q", text, folder, got, want)
			}
		}
	}
	for _, text := range []string{"git ls-files -o", "git add -A; git ls-files"} {
		if !slices.Contains(supplied(dir, text), ".env") {
			t.Errorf("%s: .env is not reported", text)
		}
	}
	for _, option := range []string{"--split-index", "--no-split-index --index-version 4"} {
		if run(dir, "git update-index "+option); !slices.Contains(supplied(dir, "git ls-files"), ".env") {
			t.Errorf("after %s, not every file counts", option)
		}
	}
}
