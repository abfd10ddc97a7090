package amend

import (
	"strings"
	"testing"
)

func TestSettingsKeepTheirLayout(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{"", "k: [git push]\n"},
		{"# only\n", "# only\nk: [git push]\n"},
		{"a: 1", "a: 1\nk: [git push]"},
		{"k:   # none yet\na: 1\n", "k: [git push]   # none yet\na: 1\n"},
		{"k: []", "k: [git push]"},
		{"é: [é]\nk: [é, \"]\", 'it''s', it's] # ]\n", "é: [é]\nk: [é, \"]\", 'it''s', it's, git push] # ]\n"},
		{"\ufeffk: [\r\n  a, b, # why\r\n]\r\n", "\ufeffk: [\r\n  a, b, # why\r\n  git push,\r\n]\r\n"},
		{"k: [\n  a # why\n]\n", "k: [\n  a, # why\n  git push\n]\n"},
		{"k:\n  - a # why\n\n# next\nb: 1\n", "k:\n  - a # why\n  - git push\n\n# next\nb: 1\n"},
		{"k:\n- a\nb: 1\n", "k:\n- a\n- git push\nb: 1\n"},
		{"{\n\t\"k\": [\"a\"]\n}", "{\n\t\"k\": [\"a\", \"git push\"]\n}"},
		{"{\n  \"a\": {\n    \"b\": 1\n  }\n}", "{\n  \"a\": {\n    \"b\": 1\n  },\n  \"k\": [\"git push\"]\n}"},
	} {
		got, err := settings{c.before, strings.HasPrefix(c.before, "{")}.set([]string{"k"}, []any{"git push"})
		if err != nil || got.text != c.after {
			t.Errorf("%q: got %q and %v, want %q", c.before, got.text, err, c.after)
		}
	}
}

func TestAToolsEntry(t *testing.T) {
	for before, after := range map[string]string{
		"a: 1\n":                           "a: 1\ntools: {s/t: {mode: auto}}\n",
		"tools:\n  a:\n    b: c\n\nd: 1\n": "tools:\n  a:\n    b: c\n  s/t: {mode: auto}\n\nd: 1\n",
		"tools:\n  s/t: {mode: ask} # x\n": "tools:\n  s/t: {mode: auto} # x\n",
		"tools:\n  s/t:\n    safety: high": "tools:\n  s/t:\n    safety: high\n    mode: auto",
		"tools:\n  \"s/t\":\n":             "tools:\n  \"s/t\": {mode: auto}\n",
	} {
		if got, err := (settings{text: before}).set([]string{"tools", "s/t", "mode"}, "auto"); err != nil || got.text != after {
			t.Errorf("%q: got %q and %v, want %q", before, got.text, err, after)
		}
	}
}

func TestAnEditTouchesNothingElse(t *testing.T) {
	for _, text := range []string{"a: 1\rk:\r- a\r", "k: &both [a]\nother: *both\n", "other: &both [a]\nk: *both\n", "k: &both\n  - a\nother: *both\n"} {
		if got, err := (settings{text: text}).set([]string{"k"}, []any{"b"}); err == nil {
			t.Errorf("%q: got %q, want an error", text, got.text)
		}
	}
	const hostile = "x]\ndefault: allow #"
	if got, err := (settings{text: "k: [a]"}).set([]string{"k"}, []any{hostile}); err != nil || strings.Contains(got.text, "\n") {
		t.Errorf("got %q and %v, want one line", got.text, err)
	}
}
