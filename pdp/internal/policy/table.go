package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/bundles"
)

// An entry is one value under tools, or one built-in profile.
type entry struct {
	key          string
	disabled     bool
	mode, safety string
	args         []Arg
	hasArgs      bool
}

// A toolTable finds the most specific entry for a tool.
type toolTable struct {
	exact map[string]*entry
	globs []*entry // the most specific first
}

func (r *reader) tools(f field) *toolTable {
	table := &toolTable{exact: map[string]*entry{}}
	for _, tool := range r.fields(f) {
		e := &entry{key: tool.name}
		r.mapping(tool, keys{
			"enabled":    func(f field) { e.disabled = !r.boolean(f) },
			"mode":       func(f field) { e.mode = r.choice(f, modes...) },
			"safety":     func(f field) { e.safety = r.choice(f, "low", "medium", "high") },
			"args":       func(f field) { e.args, e.hasArgs = r.args(f), true },
			"rate_limit": r.later,
		})
		if _, err := path.Match(e.key, ""); err != nil || e.key == "" {
			r.errorf(tool.key, "%q is not a tool's name or a valid glob", e.key)
		}
		if strings.ContainsAny(e.key, "*?[") {
			table.globs = append(table.globs, e)
		} else {
			table.exact[e.key] = e
		}
	}
	slices.SortFunc(table.globs, func(a, b *entry) int {
		return cmp.Or(slices.Compare(b.specificity(), a.specificity()), cmp.Compare(a.key, b.key))
	})
	return table
}

// specificity ranks a glob by how much of the tool's name it fixes, then how
// much of the server's. Between equals, the stricter entry wins.
func (e *entry) specificity() []int {
	fixed := func(glob string) int { return len(glob) - strings.Count(glob, "*") - strings.Count(glob, "?") }
	server, name, found := strings.Cut(e.key, "/")
	if !found {
		server, name = "", server
	}
	strictness := slices.Index(modes, e.mode)
	if e.disabled {
		strictness = len(modes)
	}
	return []int{fixed(name), fixed(server), strictness}
}

func (t *toolTable) find(server, name string) *entry {
	if t == nil {
		return nil
	}
	if e := t.exact[server+"/"+name]; e != nil {
		return e
	}
	// A slash in a name must neither pass for a server's nor stop a *.
	server, name = strings.ReplaceAll(server, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00")
	if e := t.exact[name]; e != nil {
		return e
	}
	for _, e := range t.globs {
		subject := name
		if strings.Contains(e.key, "/") {
			subject = server + "/" + name
		}
		if matched, _ := path.Match(e.key, subject); matched { // checked when it was read
			return e
		}
	}
	return nil
}

func profileFiles() []file {
	names, _ := fs.Glob(bundles.FS, "profiles/*.yaml") // the pattern is valid
	files := make([]file, len(names))
	for i, name := range names {
		text, _ := bundles.FS.ReadFile(name) // it was just listed
		files[i] = file{name: name, text: string(text)}
	}
	return files
}

// profiles returns the built-in profiles by tool name.
var profiles = sync.OnceValue(func() map[string]*entry {
	all := map[string]*entry{}
	for _, f := range profileFiles() {
		r := &reader{file: f.name}
		root, err := r.document(f.text)
		maps.Copy(all, r.tools(root).exact)
		if err := errors.Join(append(r.errs, err)...); err != nil {
			panic(fmt.Sprintf("built-in profiles: %v", err))
		}
	}
	return all
})
