package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/internal/pgtest"
)

// inChromium runs a script with the browser's path as its first argument.
func inChromium(t *testing.T, script string, args ...string) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	need(t, "Chromium", err)
	parts, err := filepath.Glob("testdata/node/console/*.js")
	check(t, err)
	for _, part := range parts {
		_, err := os.ReadFile(part) // so that an edit voids a cached result
		check(t, err)
	}
	t.Log(node(t, script, append([]string{chromium}, args...)...))
}

func TestConsoleInChromium(t *testing.T) {
	t.Parallel()
	t.Run("pages", func(t *testing.T) { inChromium(t, "console.js") })
	for _, topic := range []string{"why", "force", "approvals", "policy"} {
		t.Run(topic, func(t *testing.T) { inChromium(t, "console_"+topic+".js") })
	}
}

func TestConsoleCountsAndPages(t *testing.T) {
	t.Parallel()
	pgtest.Stores(t, func(t *testing.T, place string) { inChromium(t, "console_log.js", place) })
}

func TestConsoleOfATeam(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"nginx", "openssl"} {
		_, err := exec.LookPath(program)
		need(t, program, err)
	}
	inChromium(t, "console_team.js", pgtest.URL(t))
}

func TestConsoleMergesDrafts(t *testing.T) {
	t.Parallel()
	node(t, "console_merge.js")
}
