package wrap

import (
	"errors"
	"slices"
	"strings"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
)

// openCode is the dialect of opencode.json, where a command and its arguments are one array.
var openCode = dialect{
	section: "mcp",
	keys:    []string{"type", "command", "url", "environment", "headers", "oauth"},
	shared: func(entry table) (table, error) {
		shared := renamed(entry, "url", "url", "environment", "env", "headers", "headers")
		if entry["oauth"] != nil && entry["oauth"] != false {
			shared["oauth"] = entry["oauth"]
		}
		if url, _ := entry["url"].(string); strings.Contains(url, "{") {
			return nil, leftAlone(unguarded + "its url holds a variable, whose value a command line would show: add the proxy by hand")
		}
		switch words, _ := entry["command"].([]any); {
		case len(words) > 0:
			shared["command"] = words[0]
			shared["args"] = words[1:]
		case entry["command"] != nil:
			return nil, errors.New("command must be an array that is not empty")
		}
		return shared, nil
	},
	own: func(shared table) table {
		entry := renamed(shared, "url", "url", "env", "environment", "headers", "headers")
		entry["type"] = "remote"
		if shared["command"] != nil {
			args, _ := shared["args"].([]any)
			entry["type"] = "local"
			entry["command"] = append([]any{shared["command"]}, args...)
		}
		return entry
	},
}

// isOpenCode tells its "mcp" from that of VS Code.
func isOpenCode(doc *jsonedit.Document) bool {
	return slices.ContainsFunc(jsonedit.ObjectOf(doc.Get("mcp")).Names(), func(name string) bool {
		kind := jsonedit.TextOf(doc.Get("mcp", name, "type"))
		return kind == "local" || kind == "remote"
	})
}

// A jsonEditor is an [editor] of JSON.
type jsonEditor struct{ *jsonedit.Document }

func (e jsonEditor) Get(path ...string) any { return jsonedit.Decode(e.Document.Get(path...)) }

func (e jsonEditor) Keys(path ...string) []string {
	return jsonedit.ObjectOf(e.Document.Get(path...)).Names()
}

func (e jsonEditor) Line(path ...string) int { return e.Document.Line(e.Document.Get(path...)) }

func (e jsonEditor) Delete(path ...string) error {
	e.Document.Delete(path...)
	return nil
}

// Set leaves the elements that two arrays share at their end as they are written.
func (e jsonEditor) Set(path []string, value any) error {
	words, _ := value.([]string)
	old := jsonedit.Strings(e.Document.Get(path...))
	if len(old) == 0 || len(words) == 0 {
		return e.Put(path, value)
	}
	for len(old) > 0 && len(words) > 0 && old[len(old)-1] == words[len(words)-1] {
		old, words = old[:len(old)-1], words[:len(words)-1]
	}
	jsonedit.Splice(jsonedit.ArrayOf(e.Document.Get(path...)), 0, len(old), words...)
	return nil
}
