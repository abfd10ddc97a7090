package propose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
)

// What the last word of an argument's name says that it is.
var (
	paths    = vocabulary(strings.Fields("path paths file files filename filenames filepath dir dirs directory directories folder folders"))
	origins  = vocabulary(strings.Fields("source src from input old"))
	goals    = vocabulary(strings.Fields("destination dest dst to target output out new save"))
	folders  = vocabulary(strings.Fields("cwd workdir working"))
	urls     = vocabulary(strings.Fields("url urls uri uris href endpoint webhook"))
	commands = vocabulary(strings.Fields("command commands cmd"))
	programs = vocabulary(strings.Fields("script code expression function args argv"))
	contents = vocabulary(strings.Fields("content contents text data body"))
	// Beside one of these, a path is not on this disk.
	remotes = vocabulary(strings.Fields("owner repo repository bucket"))

	saysPath = regexp.MustCompile(`(?i)\b(absolute|relative|file|directory|folder) path\b|\bpath (to|of) (the|a|an)\b`)
	saysURL  = regexp.MustCompile(`^(?i:the |a |an )?URL\b`)
	saysSQL  = regexp.MustCompile(`(?i)\b(sql|sqlite|mysql|postgres|postgresql)\b|(?-i:\bSELECT\b)`)
	// This one takes milliseconds to compile, which every command would pay at its start.
	nameable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_$@:/-][\pL\pN_$@:/ -]{0,63}$`) })
)

// A leaf is a place in the arguments that may hold text.
type leaf struct {
	policy.Arg
	name   string
	schema value.Value
	// odd says that it cannot take a role: it need not be a string, or no key can name it.
	odd bool
}

// A placer gives roles to the arguments of one tool.
type placer struct {
	tool   []string // the words of its name
	leaves []leaf
}

const maxDepth = 6

// collect finds the leaves below a place. Each of the steps may be absent if optional is set.
func (p *placer) collect(schema value.Value, steps []string, optional bool, depth int) {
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

func (p *placer) isRemote() bool {
	return slices.ContainsFunc(p.leaves, func(l leaf) bool { return slices.Contains(remotes, strings.ToLower(l.Key)) })
}

type placement struct {
	args   []policy.Arg
	doubts []string
	free   []string // the keys of the other text
}

func (p *placer) place() (out placement) {
	var rest []leaf
	for _, l := range p.leaves {
		var doubt string
		if l.Role, doubt = p.roleOf(l); l.Role != "" && l.odd {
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
	placed := policy.Tool{Args: out.args}
	for _, l := range rest {
		switch name := words(l.name); {
		case !l.odd && placed.Has(policy.URL) && slices.Contains(name, "method"):
			l.Role = policy.Method
		case !l.odd && placed.Has(policy.Write, policy.Edit) && contents.inAny(name):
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

func (p *placer) roleOf(l leaf) (role policy.Role, doubt string) {
	name, description := words(l.name), l.schema.Field("description").Str()
	last := name[max(0, len(name)-1):]
	isEnd := len(name) == 1 && (origins.inAny(name) || goals.inAny(name))
	switch {
	case l.schema.Field("enum").Defined():
		return "", ""
	case l.schema.Field("$ref").Defined():
		return "", "has a schema that refers elsewhere, which is not followed, so it is not checked"
	case urls.inAny(last) || l.schema.Field("format").Is("uri") || saysURL.MatchString(description):
		return policy.URL, ""
	case slices.Contains(last, "sql") || vocabulary{"query", "statement"}.inAny(last) && (saysSQL.MatchString(description) || saysSQL.MatchString(strings.Join(p.tool, " "))):
		return policy.SQL, ""
	case slices.Contains(last, "query") && slices.Contains(p.tool, "query"):
		return "", "is a query in an unknown language, and is not checked: give it the role sql if it is SQL"
	case commands.inAny(last) && !strings.HasSuffix(l.Key, "command"+policy.Each):
		return policy.Shell, ""
	case commands.inAny(last) || programs.inAny(name) && len(name) == 1:
		return "", "may be code or the words of a command, which no role checks"
	case folders.inAny(name) && (len(name) == 1 || paths.inAny(last)):
		return policy.Cwd, ""
	case paths.inAny(last), slices.Equal(name, []string{"file", "name"}), saysPath.MatchString(description),
		isEnd && (paths.inAny(p.tool) || slices.Equal(p.tool, []string{"copy"})):
		return p.pathRole(name)
	default:
		return "", ""
	}
}

func (p *placer) pathRole(name []string) (role policy.Role, doubt string) {
	switch {
	case p.isRemote():
		return "", "seems to be a path in a repository or a bucket and not on this disk, so it is not checked"
	case deletes.inAny(p.tool), moves.inAny(p.tool) && !goals.inAny(name):
		return policy.Delete, ""
	case goals.inAny(name) && (len(name) > 1 && name[0] != "target" || !reads.inAny(p.tool) && !edits.inAny(p.tool)):
		return policy.Write, ""
	case edits.inAny(p.tool):
		return policy.Edit, ""
	case origins.inAny(name), slices.Contains(p.tool, "upload"):
		return policy.Read, ""
	case writes.inAny(p.tool):
		return policy.Write, ""
	case sweeps.inAny(p.tool):
		return policy.Search, ""
	case lists.inAny(p.tool):
		return policy.List, ""
	case reads.inAny(p.tool):
		return policy.Read, ""
	default:
		return policy.Write, "is a path whose use is not known, and is checked as one that is written"
	}
}
