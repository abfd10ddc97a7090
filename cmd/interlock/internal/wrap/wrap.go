// Package wrap puts the proxy before the servers in an MCP client's configuration
// file, and takes it out again. All else in the file stays as it was written.
package wrap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/cmd/interlock/internal/configfile"
	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
	"github.com/interlock/interlock/cmd/interlock/internal/tomledit"
	"github.com/interlock/interlock/internal/pluginfile"
)

// Options says what to do with a file.
type Options struct {
	// Command is how the client is to start Interlock.
	Command string
	// Source is --policy or --pdp with its value, and then any --policy-key with its own, or empty.
	Source       []string
	Undo, DryRun bool
	// Only, if set, chooses the servers to change.
	Only func(server string, found Entry) bool
	// Admit, if set, is asked about a hosted server that has no key in its headers. It returns why
	// the server would not work behind the proxy, which leaves it as it is.
	Admit func(server, url string) error
}

// An Entry is how a server is reached.
type Entry struct {
	// Name is the key of its entry.
	Name   string
	Remote bool
	// Proxy is the program and the flags of the proxy that it is behind, or nil.
	Proxy []string
}

// A Change is what became of one server. It holds no value of a variable or a
// header, and none of the server's arguments.
type Change struct {
	Server string
	// Before and After are empty if the server was left as it is.
	Before, After string
	Note          string
	// Found is the server before the change. It is not for printing.
	Found Entry
}

// IsUnguarded reports whether the server needs a proxy and could not be given one.
func (c Change) IsUnguarded() bool { return strings.HasPrefix(c.Note, unguarded) }

// A Result is what became of a file.
type Result struct {
	Changes []Change
	// Backup is the file with the earlier content, if anything was written.
	Backup string
}

// File rewrites the configuration at a path, with a choice in the place of o.Only. After an error it is unchanged.
func File(path string, choice Choice, o Options) (Result, error) {
	before, err := configfile.Read(path)
	if err != nil {
		return Result{}, err
	}
	var earlier [][]byte
	if o.Undo {
		earlier = backups(path)
	}
	o.Only = func(_ string, found Entry) bool { return choice.Takes(found.Name) }
	// A rehearsal finds the faults before anybody is asked to sign in.
	rehearsal := o
	rehearsal.Admit = nil
	after, changes, err := Rewrite(path, before, earlier, rehearsal)
	if err == nil {
		err = choice.Check(changes)
	}
	if err == nil && o.Admit != nil && !o.Undo {
		after, changes, err = Rewrite(path, before, earlier, o)
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", path, err)
	}
	result := Result{Changes: slices.DeleteFunc(changes, func(c Change) bool { return !choice.Takes(c.Found.Name) })}
	if !o.DryRun && !bytes.Equal(before, after) {
		result.Backup, err = replace(path, before, after)
	}
	return result, err
}

// A leftAlone is the reason why a sound entry is not changed.
type leftAlone string

func (l leftAlone) Error() string { return string(l) }

// ErrNoServers is the error for a file that lists none.
var ErrNoServers = errors.New(`it has no server under "mcpServers", "servers", "mcp.servers", "mcp" or "mcp_servers"`)

// Rewrite is [File] for the text of the file at a path. Earlier holds its former texts, the
// oldest first, from which undoing takes what wrapping forgets.
func Rewrite(path string, text []byte, earlier [][]byte, o Options) ([]byte, []Change, error) {
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		return restoring(rewriteTOML, text, earlier, o)
	}
	return restoring(func(text []byte, o Options) ([]byte, []Change, error) { return rewrite(text, earlier, o) }, text, earlier, o)
}

// restoring undoes to the very text of an earlier file, if wrapping is all that has happened to that.
func restoring(rewrite func([]byte, Options) ([]byte, []Change, error), text []byte, earlier [][]byte, o Options) ([]byte, []Change, error) {
	after, changes, err := rewrite(text, o)
	if err != nil || !o.Undo || bytes.Equal(after, text) {
		return after, changes, err
	}
	forward := o
	forward.Undo = false
	for _, old := range slices.Backward(earlier) {
		wrapped, was, err := rewrite(old, forward)
		if err != nil || slices.ContainsFunc(was, func(c Change) bool { return c.Found.Proxy != nil }) {
			continue
		}
		if undone, _, err := rewrite(wrapped, o); err == nil && bytes.Equal(undone, after) {
			return old, changes, nil
		}
	}
	return after, changes, nil
}

func rewriteTOML(text []byte, o Options) ([]byte, []Change, error) {
	doc, err := tomledit.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	return codex.rewrite(doc, o)
}

func rewrite(text []byte, earlier [][]byte, o Options) ([]byte, []Change, error) {
	doc, err := jsonedit.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	if isOpenCode(doc) {
		return openCode.rewrite(jsonEditor{doc}, o)
	}
	servers := serversOf(doc)
	if len(servers) == 0 {
		return nil, nil, ErrNoServers
	}
	var changes []Change
	for _, s := range servers {
		change, err := s.apply(earlier, o)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: the server %.80q: %w", doc.Line(s.value), s.name, err)
		}
		changes = append(changes, change)
	}
	return doc.Pack(), changes, nil
}

// apply wraps or unwraps a server.
func (s server) apply(earlier [][]byte, o Options) (Change, error) {
	change := Change{Server: s.label, Found: s.entry(o)}
	before := s.describe(o)
	var err error
	switch {
	case o.Only != nil && !o.Only(s.label, change.Found):
		return change, nil
	case o.Undo:
		err = s.restore(earlier, o)
	default:
		err = s.wrap(o)
	}
	if reason, skipped := errors.AsType[leftAlone](err); skipped {
		change.Note = string(reason)
		return change, nil
	}
	change.Before, change.After = before, s.describe(o)
	return change, err
}

func (s server) entry(o Options) Entry {
	if !s.guarded(o) {
		return Entry{Name: s.name, Remote: s.isRemote() || s.Get("httpUrl") != nil}
	}
	flags, _ := splitProxy(s.args())
	proxy := []string{jsonedit.TextOf(s.Get("command"))}
	for _, f := range flags {
		proxy = append(proxy, f.name, f.value)
	}
	return Entry{Name: s.name, Proxy: proxy}
}

// sections holds where clients list their servers. A * is any project.
var sections = [][]string{
	{"mcpServers"}, {"projects", "*", "mcpServers"}, // Claude Desktop, Claude Code, Cursor
	{"servers"}, {"mcp", "servers"}, {"mcp.servers"}, {"settings", "mcp", "servers"}, // VS Code
}

func serversOf(doc *jsonedit.Document) (servers []server) {
	var visit func(v *hujson.Value, path []string, project string)
	visit = func(v *hujson.Value, path []string, project string) {
		o := jsonedit.ObjectOf(v)
		for i := range o.Members {
			switch name, inner := jsonedit.TextOf(&o.Members[i].Name), &o.Members[i].Value; {
			case len(path) == 0:
				servers = append(servers, server{name: name, label: name + project, value: inner, Object: jsonedit.ObjectOf(inner)})
			case path[0] == "*":
				visit(inner, path[1:], " (in "+name+")")
			case path[0] == name:
				visit(inner, path[1:], project)
			}
		}
	}
	for _, path := range sections {
		visit(&doc.Root, path, "")
	}
	if len(servers) > 0 {
		return servers
	}
	if plain, err := json.Marshal(jsonedit.Decode(&doc.Root)); err == nil && pluginfile.Is(plain) {
		visit(&doc.Root, nil, "")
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
		doc, err := jsonedit.Parse(text)
		if err != nil {
			continue
		}
		for _, old := range serversOf(doc) {
			if old.label != s.label || old.guarded(o) {
				continue
			}
			original, err := hujson.Parse([]byte(old.text())) // Clone would drop trailing commas
			if err == nil && old.wrap(o) == nil && old.unwrap(o) == nil && old.text() == s.text() {
				*s.Object.Object = *jsonedit.ObjectOf(&original).Object
				return nil
			}
		}
	}
	return nil
}

func (s server) text() string { return string(hujson.Value{Value: s.Object.Object}.Pack()) }

// describe returns how a server is reached, in words that hold no secret.
func (s server) describe(o Options) string {
	if s.isRemote() {
		return showURL(jsonedit.TextOf(s.Get("url")))
	}
	words, args := []string{jsonedit.TextOf(s.Get("command"))}, s.args()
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
