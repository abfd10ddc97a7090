package policy

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// hostConfigs are the files in which clients say how to start their servers and
// hooks. A tool that could write one could remove the guard. Each is ** and then
// plain names.
var hostConfigs = []string{
	"**/.mcp.json",
	"**/.claude.json",
	"**/.claude/settings.json",
	"**/.claude/settings.local.json",
	"**/claude_desktop_config.json",
	"**/.cursor/mcp.json",
	"**/.cursor/hooks.json",
	"**/.vscode/mcp.json",
	"**/User/mcp.json",
	"**/.codex/config.toml",
	"**/.gemini/settings.json",
	"**/windsurf/mcp_config.json",
	"**/cline_mcp_settings.json",
}

// linkedConfigs returns the client configuration in the home and the working
// folder that is behind a link, as dotfile managers leave it. The files that it
// leads to can have any name.
func (m *folderMaker) linkedConfigs() []string {
	var linked []string
	cwd, _ := os.Getwd() // if it is not known, there is nothing to add
	for _, folder := range []string{m.home, cwd} {
		for _, glob := range hostConfigs {
			path := filepath.Join(folder, strings.TrimPrefix(glob, "**/"))
			if !filepath.IsAbs(path) {
				continue
			}
			if place, err := m.disk.Resolve(path); err == nil && place.Exists && place.Real != path {
				linked = append(linked, place.Real)
			}
		}
	}
	return linked
}

// protected lists what no guarded tool may change: whatever the loader would
// read, the state, the running program and the configuration that starts it.
func (m *folderMaker) protected(s *sources) (*folderList, error) {
	l := new(folderList)
	var errs []error
	for _, glob := range hostConfigs {
		errs = append(errs, m.add(l, glob))
	}
	for _, path := range slices.Concat(ownPaths(m.home), m.linkedConfigs(), s.read) {
		errs = append(errs, m.addFolder(l, path))
	}
	if s.isFolder {
		either := func(names ...string) string {
			return "(?i:" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(names, "\n")), "\n", "|") + ")"
		}
		data := either(dataNames...)
		if s.isBundle {
			data = anyFolders + data
		}
		loaded := "(?:.*" + either(regoExtension) + "|" + either(settingsNames...) + "|" + either(manifestName) + "|" + data + ")"
		errs = append(errs, m.addPatterns(l, s.folder, [2]string{loaded, loaded}))
	}
	return l, errors.Join(errs...)
}

// ownPaths returns the program and the places where its state may be.
func ownPaths(home string) []string {
	var paths []string
	add := func(folder string, below ...string) {
		if absolute, err := filepath.Abs(folder); folder != "" && err == nil {
			paths = append(paths, filepath.Join(append([]string{absolute}, below...)...))
		}
	}
	program, _ := os.Executable() // if it is not known, there is nothing to add
	add(program)
	add(home, ".local", "state", "interlock")
	add(os.Getenv("XDG_STATE_HOME"), "interlock")
	if state := os.Getenv("INTERLOCK_STATE"); !strings.Contains(state, "://") {
		add(state)
	}
	return paths
}
