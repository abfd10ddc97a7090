package programs

import (
	"reflect"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/bundles"
)

// A Table is the built-in programs with a policy's own. A nil one has only the
// former. Once filled, it is safe for concurrent use.
type Table struct {
	own     map[string][]*Program
	parents map[string]bool
	found   sync.Map // a name, to its *Program
}

var builtInOnly Table

// An index holds the text of each built-in entry. A hook is a new process for each
// call, so only the entries that a command needs are parsed.
type index struct {
	entries map[string][]string
	parents map[string]bool
}

var builtIn = sync.OnceValue(func() index {
	x := index{map[string][]string{}, map[string]bool{}}
	for _, entry := range splitEntries(bundles.Programs) {
		key, _, _ := strings.Cut(entry, ":\n")
		key, _, _ = strings.Cut(key, ": ")
		for _, name := range namesIn(strings.Trim(key, `"`)) {
			x.entries[name] = append(x.entries[name], entry)
			addParents(x.parents, name)
		}
	}
	return x
})

// splitEntries cuts a YAML mapping before each of its keys.
func splitEntries(text string) (entries []string) {
	start, at := -1, 0
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line[:1], " #\r\n") {
			if start >= 0 {
				entries = append(entries, text[start:at])
			}
			start = at
		}
		at += len(line)
	}
	return append(entries, text[start:])
}

// namesIn reads a key such as "cat, nl" or "git log|show".
func namesIn(key string) (names []string) {
	for part := range strings.SplitSeq(key, ",") {
		starts := []string{""}
		for word := range strings.FieldsSeq(part) {
			var longer []string
			for _, start := range starts {
				for choice := range strings.SplitSeq(word, "|") {
					longer = append(longer, strings.TrimSpace(start+" "+choice))
				}
			}
			starts = longer
		}
		names = append(names, starts...)
	}
	return names
}

func addParents(parents map[string]bool, name string) {
	for at := range len(name) {
		if name[at] == ' ' {
			parents[name[:at]] = true
		}
	}
}

// Add takes an entry of a policy's settings. An error is an [*Error].
func (t *Table) Add(key string, node *yaml.Node) error {
	p := new(Program)
	if err := decode(node, p); err != nil {
		return err
	}
	if t.own == nil {
		t.own, t.parents = map[string][]*Program{}, map[string]bool{}
	}
	for _, name := range namesIn(key) {
		if name == "" || strings.ContainsAny(name, "/*") {
			return errorAt(node, "%q is not a program's name with its subcommands, such as git push", key)
		}
		t.own[name] = append(t.own[name], p)
		addParents(t.parents, name)
	}
	return nil
}

// HasSubcommands reports whether some of a program's subcommands are known.
func (t *Table) HasSubcommands(name string) bool {
	return builtIn().parents[name] || t != nil && t.parents[name]
}

// Find returns nil for a name, such as "git push", that is not known.
func (t *Table) Find(name string) *Program {
	if t == nil {
		t = &builtInOnly
	}
	entries := builtIn().entries[name]
	if entries == nil && t.own[name] == nil && !t.HasSubcommands(name) {
		return nil
	}
	if p, ok := t.found.Load(name); ok {
		return p.(*Program)
	}
	p := new(Program)
	for _, entry := range entries {
		for _, more := range mustParse[map[string]*Program](entry) {
			p.extend(more)
		}
	}
	for _, more := range t.own[name] {
		p.extend(more)
	}
	if at := strings.LastIndexByte(name, ' '); at >= 0 {
		p.inherit(t.Find(name[:at]))
	}
	t.found.Store(name, p)
	return p
}

// extend adds to the lists, and replaces each other field that more sets.
func (p *Program) extend(more *Program) {
	into, from := reflect.ValueOf(p).Elem(), reflect.ValueOf(more).Elem()
	for i := range into.NumField() {
		switch field, added := into.Field(i), from.Field(i); {
		case added.IsZero():
		case field.Kind() == reflect.Slice:
			field.Set(reflect.AppendSlice(field, added))
		case field.Type() == reflect.TypeFor[Names]():
			field.SetString(field.String() + " " + added.String())
		default:
			field.Set(added)
		}
	}
}

// inherit takes what holds for all subcommands of a program.
func (p *Program) inherit(parent *Program) {
	p.extend(&Program{Runs: parent.Runs, Unknown: parent.Unknown, Within: parent.Within, Labels: parent.Labels, Chdir: parent.Chdir})
	if p.Tasks != nil && p.Leading == nil {
		p.Leading = parent.Leading
	}
	if p.Does == "" && p.Danger == "" {
		p.Does, p.Danger = parent.Does, parent.Danger
	}
	if p.Syntax == "" && parent.Syntax == "git" {
		p.Syntax = parent.Syntax
	}
}

// mustParse is for the built-in files, all of which a test parses.
func mustParse[T any](text string) (v T) {
	if err := yaml.Unmarshal([]byte(text), &v); err != nil {
		panic(err)
	}
	return v
}
