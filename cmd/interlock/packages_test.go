package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mark3labs/mcp-go/client/transport"
)

// pythonShop returns the way to the shop in one of Python's MCP libraries, under a guard that starts its own decision point.
func (s site) pythonShop(library string) transport.Interface {
	const python, folder = repository + "/.ci/cache/python/bin/python", repository + "/pep/python"
	_, err := os.Stat(python)
	need(s.t, "the Python that `.ci/packages install` sets up", err)
	s.dependOn(folder+"/src/interlock/*.py", folder+"/tests/*.py")
	env := []string{"PYTHONPATH=" + folder + "/src", "FASTMCP_CHECK_FOR_UPDATES=off", "GORACE=" + quickExit}
	return transport.NewStdio(python, env, folder+"/tests/servers.py", library, s.policy, s.state, s.root)
}

// typeScriptShop is the same in TypeScript's.
func (s site) typeScriptShop() transport.Interface {
	const folder = repository + "/pep/typescript"
	_, err := os.Stat(folder + "/node_modules")
	need(s.t, "`npm ci` in pep/typescript", err)
	need(s.t, "a Node that runs TypeScript, 22.18 or later", exec.Command("node", "-e", "process.exit(process.features.typescript ? 0 : 1)").Run())
	s.dependOn(folder+"/src/*.ts", folder+"/test/*.ts")
	return transport.NewStdio("node", []string{"GORACE=" + quickExit}, folder+"/test/server.ts", s.policy, s.state, s.root)
}

// dependOn makes an edit to the files void a cached result.
func (s site) dependOn(patterns ...string) {
	for _, pattern := range patterns {
		files, err := filepath.Glob(pattern)
		check(s.t, err)
		for _, file := range files {
			readText(s.t, file)
		}
	}
}
