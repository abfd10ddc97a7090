package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// What lines mean to the rules is tested in pdp/testdata/shell.txtar.

func TestLimits(t *testing.T) {
	repeat := strings.Repeat
	env := Environment{Cwd: t.TempDir()}
	for name, text := range map[string]string{
		"length":        "echo " + repeat("a", maxText),
		"subshells":     repeat("( ", 200_000) + "a" + repeat(" )", 200_000),
		"substitutions": repeat("a $(", 5000) + repeat(")", 5000),
		"chain":         "a" + repeat("&&a", 300_000),
		"branches":      "if a; then a; " + repeat("elif a; then a; ", 5000) + "fi",
		"assignments":   repeat("a=1 ", 200_000),
		"wrappers":      repeat("env ", 100) + "a",
		"evals":         repeat("eval ", 100) + "a",
	} {
		if _, err := Parse(text, env); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	for name, text := range map[string]string{
		"long glob":  "a v" + repeat("*", 5000),
		"sequence":   "a {1..999999999}",
		"braces":     "a " + repeat("{a,b}", 60),
		"long parts": "a " + repeat("x", 500_000) + repeat("{a,b}", 13),
		"arithmetic": "a $((1" + repeat("+1", 100_000) + "))",
		"doubling":   "a=" + repeat("x", 8000) + "; b " + repeat("$a", 400_000),
		"rounds":     "for a in {1..99}; do for b in {1..99}; do c; done; done",
		"folders":    "a; cd a; cd b; cd c; cd d; cd e; a",
	} {
		if line, err := Parse(text, env); err == nil && len(line.Unknown) == 0 {
			t.Errorf("%s: nothing is unknown", name)
		}
	}
	if _, err := Parse("cat >a <<'END'\n"+repeat("( $(\n", 100_000)+"END\n"+repeat("a; ", 900), env); err != nil {
		t.Errorf("a long line that is flat: %v", err)
	}
}

// FuzzParse checks that an exclusion adds one argument to a search, and changes
// nothing else.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"rg a | wc -l > out; cd sub && grep -rn a . --include='*.go' -- x", "sudo -u a env B=1 timeout 5 rg -g {a,b} -ig c x",
		"sh -c 'rg a' `rg b` $(rg c) <(rg d) <<E\n$(rg e)\nE", "find . -exec rg {} + -name '*'", "git -C sub commit -m \"$(cat <<'E'\na\nE\n)\"",
		"for a in *; do if ! rg\\\n a; then tar -C ~ -xf a.*; fi; done &", "sed -i '' s/a/b/ **/a; cp -t a b 2>&1 &>c", "export A=1; f() { [[ a ]]; }",
	} {
		f.Add(seed)
	}
	env := Environment{Cwd: f.TempDir(), Home: "/home"}
	must(f, os.Mkdir(filepath.Join(env.Cwd, "sub"), 0o755))
	f.Fuzz(func(t *testing.T, text string) {
		env := env
		env.Remote = strings.ContainsAny(text, "/~") || strings.Contains(text, "..") // so that globs stay in the folder
		before, err := Parse(text, env)
		if err != nil {
			return
		}
		names := map[Slot][]Name{}
		for _, p := range before.Paths {
			if p.Slot != (Slot{}) {
				names[p.Slot] = []Name{{Glob: "left out"}}
			}
		}
		changed := Exclude(text, names)
		after, err := Parse(changed, env)
		if err != nil {
			t.Fatalf("%q: %v", changed, err)
		}
		added := 0
		same := func(was, is Command) bool {
			kept := slices.DeleteFunc(slices.Clone(is.Words), func(word string) bool { return word == "--iglob=!left out" || word == "--exclude=left out" })
			added += len(is.Words) - len(kept)
			return slices.Equal(was.Words, kept)
		}
		if !slices.EqualFunc(before.Commands, after.Commands, same) || len(before.Unknown) == 0 && added < len(names) {
			t.Fatalf("%q runs %+v, and not %+v", changed, after.Commands, before.Commands)
		}
	})
}

func TestEntries(t *testing.T) {
	for text, want := range map[string]string{
		"git push origin main":    "git push",
		"git -C a push --force":   "git push --force",
		"git branch -D old":       "git branch -D",
		"npm run -s deploy":       "npm run deploy",
		"make -j4 deploy":         "make deploy",
		"make":                    "",
		"docker compose up -d":    "docker compose up",
		"acme sync --all":         "acme sync",
		"curl https://a.test":     "curl",
		"python3 tools/a.py -v":   "python3 tools/a.py",
		"python -m http.server":   "python -m http.server",
		"python -c 'print(1)'":    "",
		"bash scripts/a.sh b":     "bash scripts/a.sh",
		"sudo apt install a":      "sudo apt install",
		"timeout 5 npm install a": "npm install",
		"'a b' c":                 "",
	} {
		line, err := Parse(text, Environment{Cwd: t.TempDir()})
		must(t, err)
		if got := line.Commands[len(line.Commands)-1].Entry; got != want {
			t.Errorf("%s: the entry is %q, want %q", text, got, want)
		}
	}
}
