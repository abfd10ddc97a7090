package policy

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/source"
)

// hostConfigs are the files and folders from which clients start servers, hooks, plugins and skills.
// A tool that could write one could remove the guard, or run what no hook sees. Each is ** and then plain names.
var hostConfigs = slices.Concat(
	below("", ".mcp.json", ".claude.json", "claude_desktop_config.json", "opencode.json", "opencode.jsonc"),
	below("", ".vscode/mcp.json", "User/mcp.json", "Code*/User/settings.json", ".github/hooks", "windsurf/mcp_config.json", "cline_mcp_settings.json"),
	below(".agents/", "skills", "plugins"),
	below(".claude/", "settings.json", "settings.local.json", "hooks", "plugins", "skills", "agents", "commands", "session-env", "shell-snapshots"),
	below(".codex/", "config.toml", "hooks.json", "hooks", "plugins", "skills", "rules", "agents"),
	below(".cursor/", "mcp.json", "hooks.json"),
	below(".gemini/", "settings.json", "trustedFolders.json", "hooks", "extensions", "skills", "commands", "agents", "policies"),
	below(".opencode/", "package.json", "plugin", "plugins", "tool", "tools", "skill", "skills", "command", "commands", "agent", "agents"),
	below(".config/", "opencode"),
	below(".pi/", "settings.json", "extensions", "skills", "npm", "git"),
	below(".pi/agent/", "settings.json", "extensions", "skills", "npm", "git", "bin"),
)

func below(folder string, names ...string) (globs []string) {
	for _, name := range names {
		globs = append(globs, "**/"+folder+name)
	}
	return globs
}

// linkedConfigs returns the client configuration in the home and the working
// folder that is behind a link, as dotfile managers leave it. The files that it
// leads to can have any name.
func (m *folderMaker) linkedConfigs() []string {
	var linked []string
	for _, folder := range []string{m.home, m.disk.Cwd} {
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
func (m *folderMaker) protected(private []string, policies []*source.Files) (*folderList, error) {
	l := new(folderList)
	var errs []error
	for _, glob := range hostConfigs {
		errs = append(errs, m.add(l, glob))
	}
	for _, path := range slices.Concat(program(), privatePaths(m.home, private), m.linkedConfigs()) {
		errs = append(errs, m.addFolder(l, path))
	}
	for _, s := range policies {
		for _, path := range s.Paths() {
			errs = append(errs, m.addFolder(l, path))
		}
		if loaded := s.Pattern(); loaded != "" {
			errs = append(errs, m.addPatterns(l, s.Folder(), [2]string{loaded, loaded}))
		}
	}
	return l, errors.Join(errs...)
}

// program returns the path of this one, if that is known.
func program() []string {
	if path, err := os.Executable(); err == nil {
		return []string{path}
	}
	return nil
}

// programNames returns what a command may call Interlock by.
func programNames() []string {
	names := []string{"interlock", "interlock.exe"}
	for _, path := range program() {
		names = append(names, strings.ToLower(filepath.Base(path)))
	}
	return names
}

func (m *folderMaker) addPrivate(l *folderList, given []string) (err error) {
	for _, path := range privatePaths(m.home, given) {
		err = errors.Join(err, m.addFolder(l, path))
	}
	return err
}

// privatePaths adds the folders where another process's state may be.
func privatePaths(home string, given []string) []string {
	var paths []string
	add := func(folder string, below ...string) {
		if absolute, err := filepath.Abs(folder); folder != "" && err == nil {
			paths = append(paths, filepath.Join(append([]string{absolute}, below...)...))
		}
	}
	processHome, _ := os.UserHomeDir() // without one, no state is there
	for _, folder := range slices.Compact([]string{home, processHome}) {
		add(folder, ".local", "state", "interlock")
	}
	add(os.Getenv("XDG_STATE_HOME"), "interlock")
	if state := os.Getenv("INTERLOCK_STATE"); !strings.Contains(state, "://") {
		add(state)
	}
	for _, path := range given {
		add(path)
	}
	return paths
}
