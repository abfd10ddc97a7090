package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/interlock/interlock/internal/pdptest"
)

// TestDistribution gives its script two keys, and a server for its folder at $URL.
func TestDistribution(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/distribution",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			pdptest.NewKeys(t, filepath.Join(env.WorkDir, "k"))
			pdptest.NewKeys(t, filepath.Join(env.WorkDir, "other"))
			server := httptest.NewServer(http.FileServer(http.Dir(env.WorkDir)))
			env.Defer(server.Close)
			env.Setenv("URL", server.URL)
			env.Setenv("GORACE", quickExit)
			env.Setenv("INTERLOCK_STATE", t.TempDir())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "capture": capture},
	})
}
