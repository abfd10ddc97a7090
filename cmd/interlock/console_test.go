package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestConsoleInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	need(t, "Chromium", err)
	parts, err := filepath.Glob("testdata/node/console/*.js")
	check(t, err)
	for _, part := range parts {
		_, err := os.ReadFile(part) // so that an edit voids a cached result
		check(t, err)
	}
	t.Log(node(t, "console.js", chromium))
}
