package yamlfault

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const settings = `# A policy.
default: deny
allowed_dirs:
  - ~/work
  - /tmp/scratch
  - /srv/data
forbidden_dirs: ["**/.env", ~/work/private]

approval:
  timeout_seconds: 60
  groups:
    finance: [day, night]
    legal: [counsel]
tools:
  lookup:
    # It is called often.
    rate_limit: 10/min
    safety: low

  refund:
    mode: ask
    requires:
      roles: [support]
      scopes: [refunds]
    safety: high
  deploy: {mode: ask}
  wipe:
    enabled: false
overwrite: ask
`

// find returns the line and the message of a text's fault, or 0.
func find(text string) (line int, message string) {
	var root yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&root)
	for err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	if !errors.Is(err, io.EOF) {
		err = Explain("f", text, err)
	} else if err = InList("f", text, &root); err == nil {
		return 0, ""
	}
	_, _ = fmt.Sscanf(err.Error(), "f:%d:", &line) // then it is 0
	return line, err.Error()
}

func TestEachWrongIndentIsFoundAtItsLine(t *testing.T) {
	lines, found := strings.SplitAfter(settings, "\n"), 0
	for i, line := range lines {
		for _, shift := range []int{-3, -1, 1, 3} {
			if !hasContent(line) || indentOf(line)+shift < 0 {
				continue
			}
			wrong := slices.Clone(lines)
			wrong[i] = strings.Repeat(" ", indentOf(line)+shift) + strings.TrimLeft(line, " ")
			if at, message := find(strings.Join(wrong, "")); message != "" {
				found++
				if at != i+1 {
					t.Errorf("line %d moved by %d: got %s", i+1, shift, message)
				}
			}
		}
	}
	if found < 70 {
		t.Errorf("only %d of the wrong indents are faults", found)
	}
}

func TestOtherFaults(t *testing.T) {
	for _, c := range []struct{ old, wrong, want string }{
		{"", "", "$"},
		{"  - /srv/data", "  - /srv/a - b", "$"},
		{"    mode: ask\n", "    mode ask\n", "f:21: .*a colon must follow"},
		{"    mode: ask\n", "    mode:ask\n", "f:21: .*a space must follow"},
		{strings.Split(settings, "tools:")[0], " ", "f:1: .*would fit at 0"},
		{strings.Split(settings, "tools:")[0], "  ", "f:1: .*would fit at 0$"},
		{settings, "  default: allow\noverwrite: ask\n", "f:1: .*would fit at 0$"},
		{settings, "    tools:\n  wipe: {}\n", "f:1: .*would fit at 0$"},
		{"      scopes:", "  scopes:", "f:25: .*If it is right, check line 24$"},
		{"  refund:", "  refund", "f:20: .*a colon must follow"},
		{"[support]", "[support", `f:23: .*the \[ on this line is not closed`},
		{"{mode: ask}", "{mode: ask", "f:26: .*the { on this line"},
		{`"**/.env"`, `"**/.env`, `f:7: .*a " on this line`},
		{`"**/.env"`, "**/.env", "f:7: .*needs quotes"},
		{"    safety: high", "\tsafety: high", "f:25: .*not tabs"},
		{"    safety: high", "    safety: *high", "f:25: unknown anchor"},
		{"    safety: high", "  // safety: high\n  // more", "f:2[56]: .*starts with #"},
		{"  - /tmp/scratch", "    - /tmp/scratch", "f:5: two entries"},
		{"    safety: low\n\n  refund:\n    mode: ask\n    requires:", "   safety: low\n\n  refund:\n    mode: ask\n   requires:", "f:18: .*would fit at 4"},
	} {
		_, got := find(strings.Replace(settings, c.old, c.wrong, 1))
		if !regexp.MustCompile("^" + c.want).MatchString(got) {
			t.Errorf("%q: got %s, want %s", c.wrong, got, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(settings)
	f.Add("a: [\n- b - c\n  - d\r'")
	f.Fuzz(func(t *testing.T, text string) {
		if line, message := find(text); line > 1+strings.Count(text, "\n") {
			t.Error(message)
		}
	})
}
