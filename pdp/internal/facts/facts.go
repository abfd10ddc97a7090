// Package facts turns a call's raw arguments into things that a rule can trust.
// It looks at the arguments that have a role or seem to be paths, and decides nothing.
package facts

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/schema"
	"github.com/interlock/interlock/pdp/internal/value"
)

// MaxItems is the most paths, URLs and methods in one call, and also the most
// entries looked at below its folders.
const MaxItems = 10_000

// Environment is what facts are gathered in.
type Environment struct {
	// CwdKey asks for the fact of that name.
	CwdKey bool
	policy.Matchers
	Log *slog.Logger
}

// A Gatherer gathers the facts of one tool's calls. It is safe for concurrent
// use.
type Gatherer struct {
	Environment
	tool  policy.Tool
	verbs []string // the words of its name
	// isAboutFiles says that those speak of files, or of copying or moving.
	isAboutFiles bool
	read         *readKeys
	// checked has the keys that a role or any schema checks, and declared those that the tool is known to take.
	checked, declared *argTree
	schemas           func() []*schema.Schema // nil if there is none
}

// New returns a tool's Gatherer. InputSchema is undefined if it is not known, and
// inRules is the arguments that the user's rules read.
func New(env Environment, tool policy.Tool, inputSchema value.Value, inRules []analysis.Argument) *Gatherer {
	// The other arguments are relative to a cwd, so it comes first.
	isCwd := func(arg policy.Arg) bool { return arg.Role == policy.Cwd }
	if at := slices.IndexFunc(tool.Args, isCwd); at > 0 {
		tool.Args = slices.Concat(tool.Args[at:at+1], tool.Args[:at], tool.Args[at+1:])
	}
	t := &Gatherer{Environment: env, tool: tool, verbs: naming.Words(tool.Name), read: keysRead(inRules)}
	t.isAboutFiles = dealsWithFiles(t.verbs)
	described := schema.Inline(inputSchema)
	t.checked = newArgTree(tool.Args)
	t.checked.addSchema(described, false)
	t.checked.addSchema(schema.Inline(tool.Schema.Document()), false)
	t.declared = newArgTree(slices.Concat(tool.Args, tool.Unchecked))
	t.declared.addSchema(described, true)
	if inputSchema.Defined() || tool.Schema != nil {
		t.schemas = sync.OnceValue(func() []*schema.Schema { return t.compileSchemas(inputSchema) })
	}
	return t
}

// A Scene is where and when a call is made.
type Scene struct {
	Disk disk.View
	// Project is what allow_cwd allows. Home is empty if it is not known.
	Cwd, Project, Home string
	// HostDirs are absolute, and count as allowed.
	HostDirs []string
	Now      time.Time
	// Masks makes every mask that the output gate can.
	Masks *sensitive.Scanner
	// Arena, if set, holds the facts.
	Arena *value.Arena
}

// A gathering is the work on one call.
type gathering struct {
	*Gatherer
	Scene
	args                     value.Value
	base                     string // what relative paths start from
	paths                    []path
	urls, methods, faults    []value.Value
	sql, shell, destinations []value.Value
	masked                   []string // the arguments with something like a mask
	scheme                   string   // of a resource
	contentSize              int
	items, walked            int
	searched                 int
	sensitive                bool
	// changesSensitive says that the call may do more than read a sensitive path, and runsMore that a command is no reader.
	changesSensitive, runsMore bool
	Gathered
}

// Gathered is the outcome for one call.
type Gathered struct {
	// Facts is what rules see as input.facts.
	Facts value.Value
	Risk  string
	// Rewritten says that the arguments are no longer as they came.
	Rewritten bool
	// Restricted says that, as they came, they could do more than what was checked.
	Restricted bool
	// Unusual says that there is a fault, a mask or something inferred among the facts.
	Unusual bool

	rewrites *rewrites // nil if there is nothing that a rule could ask for
}

// callFacts is input.facts.
type callFacts struct {
	paths, urls, methods, faults, contentSize, risk, cwdKey, sql, shell, sensitive, inWindow, masks, scheme, inferred, hostKeys, destinations value.Value
}

var (
	factsRecord = value.NewRecord[callFacts]()
	none        = value.Array()
)

// Gather finds a call's facts. It makes the paths in args absolute, in place.
func (t *Gatherer) Gather(args value.Value, scene Scene) Gathered {
	if t.tool.Remote {
		scene.Home = "" // the server's own is not known
	}
	g := gathering{Gatherer: t, Scene: scene, args: args, base: scene.Cwd}
	key, want := t.checked.misspelt(args)
	if key == "" {
		key, want = t.read.misspelt(args, t.checked)
	}
	if key != "" {
		g.fault("ambiguous", "the argument %.100q differs from %.100q only in letter case", key, want)
	}
	mismatch := t.checkSchemas(args) // as the agent wrote them
	g.fillDefaults()
	for i := range t.tool.Args {
		arg := &t.tool.Args[i]
		before := len(g.methods)
		g.visit(arg, args, nil, arg.Steps)
		if arg.Role == policy.Method && len(g.methods) == before {
			g.methods = append(g.methods, value.String("GET"))
		}
	}
	if mismatch != nil && len(g.faults) == 0 {
		g.fault("schema", "%v", mismatch)
	}
	g.addAbsent()
	inferred := g.inferred()
	g.lookBelow()
	g.Facts = g.facts(inferred)
	g.Unusual = g.faults != nil || g.masked != nil || inferred.Defined()
	return g.Gathered
}

// take gathers the facts of one string that has a role.
func (g *gathering) take(arg *policy.Arg, v *value.Value) {
	traits := arg.Role.Traits()
	if slices.Contains(traits.Facts, "masks") && g.Masks.HasMask(v.Str()) {
		g.masked = append(g.masked, v.Str())
	}
	if arg.Role == policy.Content {
		g.contentSize += len(v.Str())
		return
	}
	g.items++
	switch {
	case g.items > MaxItems:
		g.fault("limit", "the call has more than %d paths, URLs and statements", MaxItems)
	case arg.Role == policy.Glob:
		g.addGlob(arg, v.Str())
	case traits.IsPath:
		g.addPath(arg, v)
	case arg.Role == policy.URL:
		g.addURL(arg, v.Str())
	case arg.Role == policy.Recipient:
		g.addRecipient(arg, v.Str())
	case arg.Role == policy.URI:
		g.addURI(arg, v)
	case arg.Role == policy.SQL:
		g.addSQL(arg, v)
	case arg.Role == policy.Shell:
		g.addShell(arg, v)
	case arg.Role == policy.Method:
		g.addMethod(v.Str())
	}
}

// facts also settles the call's risk.
func (g *gathering) facts(inferred value.Value) value.Value {
	paths := g.list(g.pathFacts()) // it finds out whether they are sensitive
	g.Risk = g.tool.Risk
	if g.sensitive {
		g.Risk = raised[g.Risk]
	}
	// A command that only reads is raised as a tool that only reads would be.
	if g.sensitive && g.AllowReaders && g.shell != nil && g.urls == nil && !g.runsMore && !g.changesSensitive && g.tool.Risk == "medium" {
		g.Risk = raised["low"]
	}
	return factsRecord.In(g.Arena, &callFacts{
		paths: paths, urls: g.list(g.urls), methods: g.list(g.methods), faults: g.list(g.faults), contentSize: value.Int(int64(g.contentSize)),
		risk: value.String(g.Risk), cwdKey: g.cwdKey(), sql: listIfAny(g.sql), shell: listIfAny(g.shell), sensitive: flag(g.sensitive),
		inWindow: g.inWindow(g.Now), masks: g.maskFacts(), scheme: value.StringIfAny(g.scheme), inferred: inferred, hostKeys: g.hostKeys(),
		destinations: listIfAny(g.destinations),
	})
}

var raised = map[string]string{"low": "medium", "medium": "high", "high": "high"}

func (t *Gatherer) inWindow(now time.Time) value.Value {
	if t.tool.Windows == nil {
		return value.Value{}
	}
	return value.Bool(slices.ContainsFunc(t.tool.Windows, func(w policy.Window) bool { return w.Holds(now) }))
}

// Fixed returns the facts that are the same for all of the tool's calls that are unusual, or
// that are not: those that nothing can fill. Null stands for one that is absent.
func (t *Gatherer) Fixed(unusual bool) value.Value {
	var names []string
	if !unusual {
		names = []string{"faults", "masks", "inferred"}
	}
	for _, role := range policy.Roles {
		for _, fact := range role.Facts {
			if !slices.ContainsFunc(t.tool.Args, func(arg policy.Arg) bool { return arg.Role.Fills(fact) }) {
				names = append(names, fact)
			}
		}
	}
	empty, fixed := (&gathering{Gatherer: t}).facts(value.Value{}), value.New(value.KindObject)
	for _, name := range names {
		fixed.Put(value.String(name), empty.Field(name).OrNull())
	}
	return fixed
}

func (g *gathering) list(items []value.Value) value.Value {
	if len(items) == 0 {
		return none
	}
	return g.Arena.ArrayOf(items...)
}

func listIfAny(items []value.Value) value.Value {
	if len(items) == 0 {
		return value.Value{}
	}
	return value.Array(items...)
}

// flag is true, or undefined.
func flag(set bool) value.Value {
	if set {
		return value.Bool(true)
	}
	return value.Value{}
}
