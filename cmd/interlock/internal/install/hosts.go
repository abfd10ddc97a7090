package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/pep/hook"
)

// A host is a coding agent, and where it keeps this user's configuration.
type host struct {
	hook.Host
	program, folder string
	guard           guard
	// servers holds the files that may list MCP servers.
	servers []string
}

// A guard is the way in which a host is made to run Interlock.
type guard interface {
	// installed returns how Interlock is run at present, or nil.
	installed(*plan, host) (*invocation, error)
	add(*plan, host, invocation) error
	remove(*plan, host) error
	check(*checkup, host, invocation) error
}

// places are where this user's files are.
type places struct {
	hosts []host
	// policy is where a first policy goes, and record where installing notes what it did.
	policy, record string
	home           string
}

func locate() (places, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return places{}, errors.New("$HOME must name your home folder")
	}
	// folder returns what a variable names, or else a folder in the home.
	folder := func(variable string, usual ...string) string {
		named := os.Getenv(variable)
		if below, inHome := strings.CutPrefix(named, "~/"); inHome {
			named = filepath.Join(home, below)
		}
		path, _ := filepath.Abs(cmp.Or(named, filepath.Join(home, filepath.Join(usual...))))
		return path
	}
	config := folder("XDG_CONFIG_HOME", ".config")
	at := places{home: home, policy: filepath.Join(config, "interlock", "policy"), record: filepath.Join(home, ".local", "state", "interlock", "installed.json")}
	for _, h := range hook.Hosts {
		found := host{Host: h, program: h.Name}
		in := func(name ...string) string { return filepath.Join(found.folder, filepath.Join(name...)) }
		switch h.Name {
		case "claude-code":
			found.program = "claude"
			found.folder = folder("CLAUDE_CONFIG_DIR", ".claude")
			found.guard = claudeHooks{hookFile{path: in("settings.json"), unit: time.Second, takesBOM: true}}
			found.servers = []string{filepath.Join(folder("CLAUDE_CONFIG_DIR"), ".claude.json")}
		case "codex":
			found.folder = folder("CODEX_HOME", ".codex")
			if resolved, err := filepath.EvalSymlinks(found.folder); err == nil && os.Getenv("CODEX_HOME") != "" {
				found.folder = resolved // as Codex does, and a hook's trust goes by its file's path
			}
			found.guard = codexHooks{hookFile{path: in("hooks.json"), unit: time.Second}, in("config.toml")}
			found.servers = []string{in("config.toml")}
		case "gemini":
			found.folder = filepath.Join(folder("GEMINI_CLI_HOME"), ".gemini")
			found.guard = geminiHooks{hookFile{path: in("settings.json"), unit: time.Millisecond, takesComments: true}, in("extensions", "interlock")}
			found.servers = []string{in("settings.json")}
		case "opencode":
			found.folder = filepath.Join(config, "opencode")
			found.guard = pluginFile{path: in("plugins", "interlock.js"), offSwitch: "OPENCODE_PURE"}
			found.servers = []string{in("config.json"), in("opencode.json"), in("opencode.jsonc")}
		case "pi":
			found.folder = folder("PI_CODING_AGENT_DIR", ".pi", "agent")
			found.guard = pluginFile{path: in("extensions", "interlock.js")}
		default:
			return places{}, fmt.Errorf("it is not known where %s keeps its configuration", h.Name)
		}
		at.hosts = append(at.hosts, found)
	}
	return at, nil
}

// isPresent reports whether the host's program is on the PATH, or its folder exists.
func (h host) isPresent() bool {
	_, errProgram := exec.LookPath(h.program)
	_, errFolder := os.Stat(h.folder)
	return errProgram == nil || errFolder == nil
}

// choose returns the named hosts, or else all that are present.
func (at places) choose(names []string) ([]host, error) {
	for _, name := range names {
		if !slices.Contains(HostNames(), name) {
			return nil, fmt.Errorf("%q is not a host: name one of %s", name, strings.Join(HostNames(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(at.hosts), func(h host) bool {
		return !slices.Contains(names, h.Name) && (len(names) > 0 || !h.isPresent())
	}), nil
}

// HostNames returns those of the hosts that can be guarded.
func HostNames() (names []string) {
	for _, h := range hook.Hosts {
		names = append(names, h.Name)
	}
	return names
}
