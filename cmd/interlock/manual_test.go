package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const repository = "../.."

type codeBlock struct{ language, file, text string }

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^# ([\w/]+\.(?:yaml|rego))\n`)
)

// eachPage gives a page's path, its prose and its blocks. A block is a file if its first line, or its fence, names one.
func eachPage(t *testing.T, test func(t *testing.T, path, prose string, blocks []codeBlock)) {
	t.Helper()
	top, _ := filepath.Glob(repository + "/*.md")
	manual, _ := filepath.Glob(repository + "/docs/*/*.md")
	if len(manual) == 0 {
		t.Fatal("the manual has no pages")
	}
	for _, path := range slices.Concat(top, manual) {
		t.Run(strings.TrimPrefix(path, repository+"/"), func(t *testing.T) {
			t.Parallel()
			text := readText(t, path)
			var blocks []codeBlock
			for _, match := range fenced.FindAllStringSubmatch(text, -1) {
				if name := fileName.FindStringSubmatch(match[3]); name != nil {
					match[2] = name[1]
				}
				blocks = append(blocks, codeBlock{match[1], match[2], match[3]})
			}
			test(t, path, fenced.ReplaceAllString(text, ""), blocks)
		})
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// The blocks of a page share a folder. Each command in a console block runs there, and must print
// what follows it, where … stands for any text. Each block of YAML or Rego that is no file must load as a policy.
func TestManualExamplesRun(t *testing.T) {
	t.Parallel()
	eachPage(t, func(t *testing.T, _, _ string, blocks []codeBlock) {
		dir, home := t.TempDir(), t.TempDir()
		run := func(command string) (string, error) {
			cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", command)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "HOME="+home, "INTERLOCK_STATE="+home+"/state", "GORACE="+quickExit)
			// An example of install must not find the real hosts.
			cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME=", "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME=", "PI_CODING_AGENT_DIR=")
			out, err := cmd.CombinedOutput()
			return string(out), err
		}
		write := func(name, text string) {
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		for _, b := range blocks {
			switch {
			case b.file != "":
				write(b.file, b.text)
			case b.language == "yaml" || b.language == "rego":
				write("example."+b.language, b.text)
				if out, err := run("interlock check example." + b.language); err != nil {
					t.Errorf("this does not load:\n%s\n%s", b.text, out)
				}
			case b.language == "console":
				for _, step := range strings.Split("\n"+b.text, "\n$ ")[1:] {
					command, want, _ := strings.Cut(step, "\n")
					pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*") + "$"
					if got, err := run(command); err != nil || !regexp.MustCompile(pattern).MatchString(strings.TrimSpace(got)) {
						t.Errorf("$ %s\n%s(%v), but the page has\n%s", command, got, err, want)
					}
				}
			}
		}
	})
}

var inlineCommand = regexp.MustCompile("`(interlock [a-z][^`]*)`")

// The other commands need a server or a person, so only their subcommands and flags are checked.
func TestManualCommandsExist(t *testing.T) {
	t.Parallel()
	eachPage(t, func(t *testing.T, _, prose string, blocks []codeBlock) {
		for _, b := range blocks {
			if b.language == "sh" {
				checkCommands(t, b.text)
			}
		}
		for _, match := range inlineCommand.FindAllStringSubmatch(prose, -1) {
			checkCommands(t, strings.NewReplacer("[", "", "]", "", "|", "").Replace(match[1]))
		}
	})
}

func checkCommands(t *testing.T, script string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Errorf("%s: %v", script, err)
		return
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "interlock" {
			continue
		}
		var words []string
		for _, word := range call.Args[1:] {
			text, _ := expand.Literal(nil, word) // a substitution is no flag
			words = append(words, text)
		}
		if end := slices.Index(words, "--"); end >= 0 {
			words = words[:end]
		}
		root, _ := rootCommand()
		root.InitDefaultCompletionCmd()
		command, rest, err := root.Find(words)
		if err != nil || command.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			t.Errorf("interlock %s: there is no such command", strings.Join(words, " "))
			continue
		}
		command.InitDefaultHelpFlag()
		for _, word := range rest {
			name, _, _ := strings.Cut(word, "=")
			if name, isFlag := strings.CutPrefix(name, "--"); isFlag && command.Flag(name) == nil {
				t.Errorf("%s has no flag --%s", command.CommandPath(), name)
			}
		}
	}
}

var (
	link     = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInURL = regexp.MustCompile(`[^\w\- ]`)
)

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	readme := readText(t, repository+"/README.md")
	eachPage(t, func(t *testing.T, path, prose string, _ []codeBlock) {
		if name := strings.TrimPrefix(path, repository+"/"); name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Error("the README does not list this page")
		}
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target, anchor, _ := strings.Cut(match[1], "#")
			if target == "" {
				target = filepath.Base(path)
			}
			target = filepath.Join(filepath.Dir(path), target)
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(readText(t, target)), anchor) {
				t.Errorf("%s leads nowhere", match[1])
			}
		}
	})
}

func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInURL.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestManualHasOnlyGroupedPages(t *testing.T) {
	check(t, fs.WalkDir(os.DirFS(repository+"/docs"), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") && strings.Count(name, "/") != 1 {
			t.Errorf("docs/%s is in no group, so no test reads it", name)
		}
		return err
	}))
}
