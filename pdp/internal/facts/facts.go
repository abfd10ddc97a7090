// Package facts turns a call's raw arguments into things that a rule can trust.
// It looks only at the arguments that have a role, and decides nothing.
package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/pdp/internal/weburl"
)

// MaxItems is the most paths, URLs and methods in one call, and also the most
// entries looked at below its folders.
const MaxItems = 10_000

// Environment is what paths are resolved in.
type Environment struct {
	Disk *disk.Disk
	Home string
	// CwdKey asks for the fact of that name.
	CwdKey bool
}

// A Gatherer gathers the facts of one tool's calls. It is safe for concurrent
// use.
type Gatherer struct {
	Environment
	tool  policy.Tool
	names *names
}

// New returns a tool's Gatherer. Schema is its inputSchema, if known, and
// inRules the arguments that the user's rules read.
func New(env Environment, tool policy.Tool, schema value.Value, inRules []string) *Gatherer {
	if tool.Remote {
		env.Home = "" // the server's own is not known
	}
	return &Gatherer{Environment: env, tool: tool, names: knownNames(tool.Args, schema, inRules)}
}

// A gathering is the work on one call.
type gathering struct {
	*Gatherer
	cwd                   string
	paths                 []path
	urls, methods, faults []value.Value
	contentSize           int
	items, walked         int
	rewritten             bool
}

var (
	factsShape = value.NewShape("paths", "urls", "methods", "faults", "content_size", "cwd_key")
	faultShape = value.NewShape("kind", "detail")
	urlShape   = value.NewShape("key", "scheme", "host", "port", "arg")
	badURL     = value.NewShape("arg", "scheme", "error")
	none       = value.Array()
)

// Gather returns what rules see as input.facts. It makes the paths in args
// absolute, in place, and reports whether that changed any.
func (t *Gatherer) Gather(args value.Value, cwd string) (facts value.Value, rewritten bool) {
	g := gathering{Gatherer: t, cwd: cwd}
	if key, want := t.names.misspelt(args); key != "" {
		g.fault("ambiguous", "the argument %.100q differs from %.100q only in letter case", key, want)
	}
	for i := range t.tool.Args {
		arg := &t.tool.Args[i]
		before := len(g.methods)
		g.visit(arg, &args, arg.Steps)
		if arg.Role == policy.Method && len(g.methods) == before {
			g.methods = append(g.methods, value.String("GET"))
		}
	}
	g.lookBelow()
	return factsShape.Object(list(g.pathFacts()), list(g.urls), list(g.methods), list(g.faults),
		value.Int(int64(g.contentSize)), g.cwdKey()), g.rewritten
}

// Fixed returns the facts that are the same for all of the tool's calls: the
// lists that none of its arguments can add to. The engine drops their rules.
func (t *Gatherer) Fixed() value.Value {
	fixed := value.New(value.KindObject)
	emptyWithout := func(fact string, fills func(policy.Role) bool) {
		if !slices.ContainsFunc(t.tool.Args, func(arg policy.Arg) bool { return fills(arg.Role) }) {
			fixed.Put(value.String(fact), none)
		}
	}
	emptyWithout("paths", policy.Role.IsPath)
	emptyWithout("urls", func(role policy.Role) bool { return role == policy.URL })
	emptyWithout("methods", func(role policy.Role) bool { return role == policy.Method })
	return fixed
}

func list(items []value.Value) value.Value {
	if len(items) == 0 {
		return none
	}
	return value.Array(items...)
}

// fault records the first fault of each kind.
func (g *gathering) fault(kind, format string, args ...any) {
	if !slices.ContainsFunc(g.faults, func(f value.Value) bool { return f.Field("kind").Is(kind) }) {
		g.faults = append(g.faults, faultShape.Object(value.String(kind), value.String(fmt.Sprintf(format, args...))))
	}
}

// visit follows the remaining steps of an argument's key from v.
func (g *gathering) visit(arg *policy.Arg, v *value.Value, steps []string) {
	switch {
	case len(steps) == 0 && v.IsString():
		g.take(arg, v)
	case len(steps) > 0 && steps[0] == policy.Each && v.Kind() == value.KindArray:
		for i := range v.Values() {
			g.visit(arg, &v.Values()[i], steps[1:])
		}
	case len(steps) > 0 && steps[0] != policy.Each && v.Kind() == value.KindObject:
		// Many clients send null for an optional argument that they leave out.
		if at := v.Find(value.String(steps[0])); at >= 0 && (!arg.Optional || v.Values()[at].Kind() != value.KindNull) {
			g.visit(arg, &v.Values()[at], steps[1:])
		} else if !arg.Optional {
			g.fault("missing", "the argument %s is missing", arg.Key)
		}
	case len(steps) == 0:
		g.fault("type", "the argument %s must be a string", arg.Key)
	case steps[0] == policy.Each:
		g.fault("type", "the argument %s needs an array before its []", arg.Key)
	default:
		g.fault("type", "the argument %s needs an object that holds %s", arg.Key, steps[0])
	}
}

func (g *gathering) take(arg *policy.Arg, v *value.Value) {
	if arg.Role == policy.Content {
		g.contentSize += len(v.Str())
		return
	}
	switch g.items++; {
	case g.items > MaxItems:
		g.fault("limit", "the call has more than %d paths and URLs", MaxItems)
	case arg.Role.IsPath():
		g.addPath(arg, v)
	case arg.Role == policy.URL:
		g.urls = append(g.urls, urlFact(arg, v.Str()))
	case arg.Role == policy.Method:
		// Only ASCII folds: a server would not take "poſt" for POST.
		upper := func(r rune) rune {
			if 'a' <= r && r <= 'z' {
				return r - 'a' + 'A'
			}
			return r
		}
		g.methods = append(g.methods, value.String(strings.Map(upper, clip(v.Str()))))
	}
}

// clip shortens an agent's text that can be of any length, for use in a reason.
func clip(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func urlFact(arg *policy.Arg, raw string) value.Value {
	switch u, err := weburl.Parse(raw); {
	case err != nil:
		return badURL.Object(value.String(arg.Key), value.Value{}, value.String(err.Error()))
	case u.Host == "":
		return badURL.Object(value.String(arg.Key), value.String(u.Scheme))
	default:
		return urlShape.Object(value.String(u.Key()), value.String(u.Scheme), value.String(u.Host), value.Int(int64(u.Port)), value.String(arg.Key))
	}
}
