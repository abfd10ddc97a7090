package hook

import (
	_ "embed" // for the plugins
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/rawjson"
)

// A Command is what a host is to run at an event, in a POSIX shell.
type Command struct{ Event, Line string }

// blockOnFailure follows a hook's command. Some hosts run the call after any other status, or after 2 in silence.
const blockOnFailure = `{ echo "Interlock failed, so this is blocked. Tell the user to run: interlock doctor" >&2; exit 2; }`

// Commands returns the hooks of a host that runs commands, given the words of the hook's own. Each blocks if it fails.
func (h Host) Commands(argv []string) (commands []Command) {
	for _, c := range h.commands {
		commands = append(commands, Command{c.Event, shellLine(argv...) + " || " + c.Line})
	}
	return commands
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

//go:embed plugins/run.js
var pluginCore string

// Plugin returns the JavaScript for a host that runs no commands, or else nil.
func (h Host) Plugin(argv []string) []byte {
	if h.plugin == "" {
		return nil
	}
	command, _ := json.Marshal(argv) // strings always can be
	core := strings.Replace(pluginCore, `["interlock"]`, string(command), 1)
	_, own, _ := strings.Cut(h.plugin, `from "./run.js";`)
	return []byte(strings.ReplaceAll(core, "export ", "") + own)
}

// Probe returns an event that reads a file, to see whether a hook decides.
func (h Host) Probe(project, path string) []byte {
	return fmt.Appendf(nil, h.probe, rawjson.Quote(project), rawjson.Quote(path))
}

// homeOr returns the folder in a variable, or else one in the home folder. It is relative if neither is known.
func homeOr(variable string, names ...string) string {
	if folder := os.Getenv(variable); folder != "" {
		return folder
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(append([]string{home}, names...)...)
}

func below(folder string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// readConfig returns a host's file of JSON with comments. One that is missing or broken is empty, to the host too.
func readConfig(path string) rawjson.Object {
	text, _ := os.ReadFile(path)
	text, _ = hujson.Standardize(append(bom.Decode(text), '\n'))
	return members(text)
}

func keysOf(object rawjson.Object) (keys []string) {
	for _, m := range object {
		keys = append(keys, m.Name)
	}
	return keys
}
