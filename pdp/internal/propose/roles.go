package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
)

// nameable takes milliseconds to compile, which every command would pay at its start.
var nameable = pattern.Lazy(`^[\pL\pN_$@:/-][\pL\pN_$@:/ -]{0,63}$`)

// A leaf is a value in the arguments that may hold text.
type leaf struct {
	policy.Arg
	name   string
	schema value.Value
	// odd says that it cannot take a role: it need not be a string, or no key can name it.
	odd bool
}

func (l leaf) description() string { return l.schema.Field("description").Str() }

func (l leaf) isRepository() bool {
	return len(l.Steps) == 1 && naming.IsRepository(l.name, l.description())
}

// kind prefers the schema's word to a name that says little.
func (l leaf) kind() naming.Kind {
	named, described := naming.OfName(l.name), naming.OfSchema(l.schema)
	switch {
	case described == naming.URI, described != naming.Other && (named == naming.Other || named == naming.End):
		return described
	case l.isRepository():
		return naming.Path
	}
	return named
}

// An assigner gives roles to the arguments of one tool.
type assigner struct {
	tool   []string // the words of its name
	leaves []leaf
	// reads and acts are what its name and its annotations suggest. Both may be set.
	reads, acts bool
}

const maxDepth = 6

// collect finds the leaves below some steps. Each of the steps may be absent if optional is set.
func (p *assigner) collect(schema value.Value, steps []string, optional bool, depth int) {
	kind, inner := typeOf(schema)
	switch {
	case depth < maxDepth && (depth == 0 || kind == "object" && inner.Field("properties").Len() > 0):
		properties := inner.Field("properties")
		for i, name := range properties.Keys() {
			step := []string{name.Str()}
			p.collect(properties.Values()[i], slices.Concat(steps, step), optional || !toollist.Requires(inner, step), depth+1)
		}
	case depth < maxDepth && kind == "array":
		p.collect(inner.Field("items"), slices.Concat(steps, []string{policy.Each}), optional, depth+1)
	case kind != "number" && kind != "integer" && kind != "boolean":
		names := slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return step == policy.Each })
		key := strings.ReplaceAll(strings.Join(steps, "."), "."+policy.Each, policy.Each)
		odd := kind != "string" || steps[0] == policy.Each || slices.ContainsFunc(names, func(name string) bool { return !nameable().MatchString(name) })
		names = slices.Insert(names, 0, key)
		p.leaves = append(p.leaves, leaf{policy.Arg{Key: key, Steps: steps, Optional: optional || isNullable(schema)}, names[len(names)-1], schema, odd})
	}
}

// typeOf returns a schema's one type apart from null, with the part that has it.
func typeOf(schema value.Value) (string, value.Value) {
	options := slices.Concat(schema.Field("anyOf").Values(), schema.Field("oneOf").Values())
	if options = slices.DeleteFunc(options, func(option value.Value) bool { return option.Field("type").Is("null") }); len(options) == 1 {
		return typeOf(options[0])
	}
	if kinds := slices.DeleteFunc(slices.Clone(schema.Field("type").Values()), func(kind value.Value) bool { return kind.Is("null") }); len(kinds) == 1 {
		return kinds[0].Str(), schema
	}
	return schema.Field("type").Str(), schema
}

func isNullable(schema value.Value) bool {
	return schema.Field("type").Len() > 1 || schema.Field("anyOf").Defined() || schema.Field("oneOf").Defined()
}

// isRemote reports whether a path is in a hosted repository or a bucket. Beside a
// repository's name alone, only one with no word of its own is.
func (p *assigner) isRemote(key string) bool {
	has := func(key string) bool {
		return slices.ContainsFunc(p.leaves, func(l leaf) bool { return l.Key == key && !l.isRepository() })
	}
	isOwn := func(word string) bool { return !slices.Contains(naming.Files, word) }
	return naming.IsRemote(has) || slices.ContainsFunc(naming.Repositories, has) && !slices.ContainsFunc(naming.Words(key), isOwn)
}

type assignment struct {
	args   []policy.Arg
	doubts []string
	free   []string // the keys of the other text
}

func (p *assigner) assign() (out assignment) {
	var rest []leaf
	for _, l := range p.leaves {
		var doubt string
		l.Role, doubt = p.roleOf(l)
		if l.Role != "" && l.odd {
			l.Role, doubt = "", fmt.Sprintf("would take the role %s, but its name or its type rules that out, so it is not checked", l.Role)
		}
		if doubt != "" {
			out.doubts = append(out.doubts, fmt.Sprintf("%.80q %s", l.Key, doubt))
		}
		if l.Role != "" {
			out.args = append(out.args, l.Arg)
		} else if doubt == "" {
			rest = append(rest, l)
		}
	}
	// These mean something only beside another role.
	assigned := policy.Tool{Args: out.args}
	for _, l := range rest {
		switch name := naming.Words(l.name); {
		case !l.odd && assigned.Has(policy.URL) && slices.Contains(name, "method"):
			l.Role = policy.Method
		case !l.odd && assigned.Has(policy.Write, policy.Edit) && naming.Contents.In(name):
			l.Role = policy.Content
		case !l.schema.Field("enum").Defined():
			out.free = append(out.free, l.Key)
		}
		if l.Role != "" {
			out.args = append(out.args, l.Arg)
		}
	}
	return out
}

func (p *assigner) roleOf(l leaf) (role policy.Role, doubt string) {
	name, kind := naming.Words(l.name), l.kind()
	last := name[max(0, len(name)-1):]
	isQuery := naming.Vocabulary{"query", "statement"}.In(last)
	isWords := strings.HasSuffix(l.Key, policy.Each) && !strings.HasSuffix(l.name, "s")
	switch {
	case l.schema.Field("enum").Defined():
		return "", ""
	case l.schema.Field("$ref").Defined():
		return "", "has a schema that refers elsewhere, which is not followed, so it is not checked"
	case kind == naming.URI:
		return policy.URL, ""
	case slices.Contains(last, "sql") || isQuery && (naming.MentionsSQL(l.description()) || naming.MentionsSQL(strings.Join(p.tool, " "))):
		return policy.SQL, ""
	case slices.Contains(last, "query") && slices.Contains(p.tool, "query"):
		return "", "is a query in an unknown language, and is not checked: give it the role sql if it is SQL"
	case kind == naming.Command && !isWords:
		return policy.Shell, ""
	case kind == naming.Command || len(name) == 1 && (kind == naming.Operands || naming.Programs.In(name)):
		return "", "may be code or the words of a command, which no role checks"
	case kind == naming.WorkingFolder:
		return policy.Cwd, ""
	case p.isPath(l) && p.isRemote(l.Key):
		return "", "seems to be a path in a repository or a bucket and not on this disk, so it is not checked"
	case l.isRepository():
		return p.repositoryRole(), ""
	case p.isPath(l) && !p.narrowsHistory(l):
		return p.pathRole(l)
	default:
		return "", ""
	}
}

func (p *assigner) isPath(l leaf) bool {
	isEnd := l.kind() == naming.End && len(naming.Words(l.name)) == 1
	return l.kind() == naming.Path || isEnd && (naming.Files.In(p.tool) || len(p.tool) == 1 && naming.Copies.In(p.tool))
}

// repositoryRole is for a folder that the tool works in, and that its other paths start from.
func (p *assigner) repositoryRole() policy.Role {
	hasOthers := slices.ContainsFunc(p.leaves, func(l leaf) bool { return p.isPath(l) && !l.isRepository() })
	switch {
	case naming.Scans.In(p.tool): // its other paths need not narrow all that it shows
		return policy.Read
	case !hasOthers && (p.acts || !p.reads):
		return policy.Write
	default:
		return policy.Cwd
	}
}

// narrowsHistory is true of the optional path in git_log or git_show. Git keeps it inside the
// repository, and may refuse the absolute form that a role would give it. With no role,
// it still meets the forbidden files.
func (p *assigner) narrowsHistory(l leaf) bool {
	return l.Optional && !p.acts && naming.ShowsHistory(p.tool) && slices.ContainsFunc(p.leaves, leaf.isRepository)
}

func (p *assigner) pathRole(l leaf) (role policy.Role, doubt string) {
	name := naming.Words(l.name)
	isGoal := naming.Destinations.In(name)
	switch {
	case naming.Deletes.In(p.tool), naming.Moves.In(p.tool) && !isGoal:
		return policy.Delete, ""
	case isGoal && (len(name) > 1 && name[0] != "target" || !p.reads && !naming.Edits.In(p.tool)):
		return policy.Write, ""
	case naming.Edits.In(p.tool):
		return policy.Edit, ""
	case naming.Sources.In(name), slices.Contains(p.tool, "upload"):
		return policy.Read, ""
	case naming.Writes.In(p.tool), naming.IsSaved(l.description()):
		return policy.Write, ""
	case naming.Walks.In(p.tool):
		return policy.Search, ""
	case naming.Lists.In(p.tool):
		return policy.List, ""
	case p.reads:
		return policy.Read, ""
	default:
		return policy.Write, "is a path whose use is not known, and is checked as one that is written"
	}
}
