// Package wrap puts the proxy before the servers in an MCP client's configuration
// file, and takes it out again. All else in the file stays as it was written.
package wrap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Options says what to do with a file.
type Options struct {
	// Command is how the client is to start Interlock.
	Command string
	// Source is --policy or --pdp with its value, and then any --policy-key with its own, or empty.
	Source       []string
	Undo, DryRun bool
}

// A Change is what became of one server. It holds no value of a variable or a
// header, and none of the server's arguments.
type Change struct {
	Server string
	// Before and After are empty if the server was left as it is.
	Before, After string
	Note          string
}

// IsUnguarded reports whether the server needs a proxy and could not be given one.
func (c Change) IsUnguarded() bool { return strings.HasPrefix(c.Note, unguarded) }

// A Result is what became of a file.
type Result struct {
	Changes []Change
	// Backup is the file with the earlier content, if anything was written.
	Backup string
}

// File rewrites the configuration at a path. After an error it is unchanged.
func File(path string, o Options) (Result, error) {
	before, err := read(path)
	if err != nil {
		return Result{}, err
	}
	var earlier [][]byte
	if o.Undo {
		earlier = backups(path)
	}
	after, changes, err := rewrite(before, earlier, o)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", path, err)
	}
	result := Result{Changes: changes}
	if !o.DryRun && !bytes.Equal(before, after) {
		result.Backup, err = replace(path, before, after)
	}
	return result, err
}

// A leftAlone is the reason why a sound entry is not changed.
type leftAlone string

func (l leftAlone) Error() string { return string(l) }

func rewrite(text []byte, earlier [][]byte, o Options) ([]byte, []Change, error) {
	doc, err := parse(text)
	if err != nil {
		return nil, nil, err
	}
	servers := serversOf(doc)
	if len(servers) == 0 {
		return nil, nil, errors.New(`it has no server under "mcpServers", "servers" or "mcp.servers"`)
	}
	var changes []Change
	for _, s := range servers {
		change, do := Change{Server: s.label, Before: s.describe(o)}, s.wrap
		if o.Undo {
			do = func(o Options) error { return s.restore(earlier, o) }
		}
		wasRemote := s.isRemote()
		err := do(o)
		switch reason, skipped := errors.AsType[leftAlone](err); {
		case skipped:
			change.Before, change.Note = "", string(reason)
		case err != nil:
			return nil, nil, fmt.Errorf("line %d: the server %.80q: %w", doc.line(s.value), s.name, err)
		case wasRemote:
			change.Note = "the proxy does no OAuth sign-in: if this server needs one, it will refuse the proxy"
			fallthrough
		default:
			change.After = s.describe(o)
		}
		changes = append(changes, change)
	}
	return doc.pack(), changes, nil
}

// sections holds where clients list their servers. A * is any project.
var sections = [][]string{
	{"mcpServers"}, {"projects", "*", "mcpServers"}, // Claude Desktop, Claude Code, Cursor
	{"servers"}, {"mcp", "servers"}, {"mcp.servers"}, {"settings", "mcp", "servers"}, // VS Code
}

func serversOf(doc *document) (servers []server) {
	var visit func(v *hujson.Value, path []string, project string)
	visit = func(v *hujson.Value, path []string, project string) {
		o := objectOf(v)
		for i := range o.Members {
			switch name, inner := textOf(&o.Members[i].Name), &o.Members[i].Value; {
			case len(path) == 0:
				servers = append(servers, server{name: name, label: name + project, value: inner, object: objectOf(inner)})
			case path[0] == "*":
				visit(inner, path[1:], " (in "+name+")")
			case path[0] == name:
				visit(inner, path[1:], project)
			}
		}
	}
	for _, path := range sections {
		visit(&doc.root, path, "")
	}
	return servers
}

// restore unwraps a server. If it has not been edited since a backup, it then
// takes the backup's very text, with what wrapping forgets, such as an empty args.
func (s server) restore(earlier [][]byte, o Options) error {
	if err := s.unwrap(o); err != nil {
		return err
	}
	for _, text := range slices.Backward(earlier) {
		doc, err := parse(text)
		if err != nil {
			continue
		}
		for _, old := range serversOf(doc) {
			if old.label != s.label || old.guarded(o) {
				continue
			}
			original, err := hujson.Parse([]byte(old.text())) // Clone would drop trailing commas
			if err == nil && old.wrap(o) == nil && old.unwrap(o) == nil && old.text() == s.text() {
				*s.Object = *objectOf(&original).Object
				return nil
			}
		}
	}
	return nil
}

func (s server) text() string { return string(hujson.Value{Value: s.Object}.Pack()) }

// describe returns how a server is reached, in words that hold no secret.
func (s server) describe(o Options) string {
	if s.isRemote() {
		return showURL(textOf(s.get("url")))
	}
	words, args := []string{textOf(s.get("command"))}, s.args()
	if s.guarded(o) {
		flags, command := splitProxy(args)
		words = append(words, "proxy")
		for _, f := range flags {
			words = append(words, f.name, f.show())
		}
		args = nil
		if len(command) > 0 {
			words = append(words, "--", command[0])
			args = command[1:]
		}
	}
	if len(args) > 0 {
		words = append(words, "…")
	}
	return strings.Join(words, " ")
}
