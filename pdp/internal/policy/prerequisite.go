package policy

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Prerequisite is a call that must have succeeded in the session before another.
type Prerequisite struct {
	// Tool is a key as under tools.
	Tool string
	Line int
	// Own and Theirs are the arguments that must be equal, in pairs, sorted by Theirs.
	Own, Theirs [][]string
	within      time.Duration
}

// Name is that under which its results are remembered.
func (p Prerequisite) Name() string { return engine.OwnPrefix + "after." + p.Tool }

// IsMetBy reports whether it is for a tool.
func (p Prerequisite) IsMetBy(server, name string) bool { return keyMatches(p.Tool, server, name) }

func (p Prerequisite) String() string {
	var names []string
	for _, steps := range p.Own {
		names = append(names, strings.Join(steps, "."))
	}
	text := p.Tool
	if names != nil {
		text += " for the same " + strings.Join(names, " and ")
	}
	if p.within > 0 {
		text += " in the last " + p.within.String()
	}
	return text
}

// items returns those of a list, or one that stands without the brackets.
func items(f field) (all []field) {
	if f.node.Kind != yaml.SequenceNode {
		return []field{f}
	}
	for _, item := range f.node.Content {
		all = append(all, field{name: f.name, key: item, node: unalias(item)})
	}
	return all
}

const afterForm = "after needs a tool, as in after: get_order, or after: {tool: get_order, match: {order: id}}"

func (r *reader) prerequisites(f field) (all []Prerequisite) {
	for _, item := range items(f) {
		p := Prerequisite{Line: item.node.Line}
		tool := func(f field) {
			if f.node.Kind == yaml.ScalarNode && !isNull(f.node) {
				p.Tool = strings.TrimSpace(f.node.Value)
			}
		}
		if item.node.Kind == yaml.MappingNode {
			r.mapping(item, keys{"tool": tool, "match": func(f field) { r.match(f, &p) }, "within": func(f field) { p.within = r.lifetime(f) }})
		} else {
			tool(item)
		}
		if p.Tool == "" || !toolglob.IsValid(p.Tool) || strings.ContainsAny(p.Tool, ", \n") {
			r.errorf(item.node, afterForm)
		}
		all = append(all, p)
	}
	return all
}

// match takes pairs of names, or names that both tools have.
func (r *reader) match(f field, p *Prerequisite) {
	var pairs [][2][]string
	if f.node.Kind == yaml.MappingNode {
		for _, pair := range r.fields(f) {
			pairs = append(pairs, [2][]string{r.argumentPath(pair.key), r.argumentPath(pair.node)})
		}
	} else {
		for _, name := range items(f) {
			steps := r.argumentPath(name.node)
			pairs = append(pairs, [2][]string{steps, steps})
		}
	}
	if pairs == nil {
		r.errorf(f.key, "match is empty: name the arguments, as in match: {order: id}")
	}
	slices.SortStableFunc(pairs, func(a, b [2][]string) int { return slices.Compare(a[1], b[1]) })
	for _, pair := range pairs {
		p.Own = append(p.Own, pair[0])
		p.Theirs = append(p.Theirs, pair[1])
	}
}

// argumentPath reads the name of one value in the arguments.
func (r *reader) argumentPath(node *yaml.Node) []string {
	name := strings.TrimSpace(node.Value)
	if node.Kind != yaml.ScalarNode || isNull(node) || !argKey.MatchString(name) || strings.ContainsAny(name, "[,") {
		r.errorf(node, "%q is not the name of one argument, such as order or payment.amount", node.Value)
	}
	return strings.Split(name, ".")
}

func (r *reader) lifetime(f field) time.Duration {
	length, err := engine.Lifetime(value.String(f.node.Value))
	if err != nil {
		r.errorf(f.node, "%s %v", f.name, err)
	}
	return length
}

func pathsValue(paths [][]string) value.Value {
	list := value.Array()
	for _, steps := range paths {
		list.Append(value.Strings(steps))
	}
	return list
}

type prerequisiteFields struct{ name, theirs, own, text, within value.Value }

var prerequisiteRecord = value.NewRecord[prerequisiteFields]()

func afterValue(all []Prerequisite) value.Value {
	if len(all) == 0 {
		return value.Value{}
	}
	list := value.Array()
	for _, p := range all {
		fields := prerequisiteFields{name: value.String(p.Name()), theirs: pathsValue(p.Theirs), own: pathsValue(p.Own), text: value.String(p.String())}
		if p.within > 0 {
			fields.within = value.Int(p.within.Nanoseconds())
		}
		list.Append(prerequisiteRecord.Object(&fields))
	}
	return list
}

// takeMemory gives a tool what the library reads and remembers for it.
func (t *Tool) takeMemory(m *Memory, e *entry, server string) {
	t.Trusted = e.trusted
	t.After = e.after
	for _, p := range e.after {
		t.Recalls = append(t.Recalls, p.Name())
		t.Compared = append(t.Compared, p.Own...)
	}
	if m.Provenance && t.Has(URL, Recipient) {
		t.Recalls = append(t.Recalls, ProvenanceNames...)
	}
	for _, b := range e.budgets {
		t.Compared = append(t.Compared, b.arguments()...)
	}
	meets := value.Array()
	for _, p := range m.Prerequisites {
		if p.IsMetBy(server, t.Name) {
			t.Remembers = append(t.Remembers, p.Name())
			t.Compared = append(t.Compared, p.Theirs...)
			meets.Append(prerequisiteRecord.Object(&prerequisiteFields{name: value.String(p.Name()), theirs: pathsValue(p.Theirs)}))
		}
	}
	if meets.Len() > 0 {
		t.Meets = string(meets.AppendJSON(nil))
	}
}
