package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/pdp/internal/schema"
)

// An entry is one value under tools.
type entry struct {
	key          string
	node         *yaml.Node            // of the key
	set          map[string]*yaml.Node // its values, by keys such as mode or sql.max_rows
	disabled     bool
	mode, safety string
	args         []Arg
	hasArgs      bool
	isGlob       bool
	ofAlias      bool // it is the restrictions of an entry that fits only the alias in a call
	output       *ToolOutput

	schema         *schema.Schema
	sql            *sqlSettings
	roles, scopes  []string // of the caller
	windows        []Window
	outsideWindows string

	rate      Rate
	approvers int32
	group     string
	after     []Prerequisite
	budgets   []budget
	trusted   bool
	labels    []string
	outbound  *bool
}

// A toolTable finds the entries for a tool.
type toolTable struct {
	exact   map[string]*entry
	globs   []*entry          // the most specific first
	aliases map[string]string // from a key like those of exact, to a tool's name
	merged  sync.Map          // from the keys of some entries, to their *merged
}

func (r *reader) tools(f field, sql sqlSettings) *toolTable {
	table := &toolTable{exact: map[string]*entry{}, aliases: map[string]string{}}
	aliases := map[*entry][]located{}
	for _, tool := range r.fields(f) {
		e := &entry{key: tool.name, node: tool.key, set: keysSet(tool), isGlob: toolglob.Is(tool.name)}
		r.mapping(tool, keys{
			"enabled": func(f field) { e.disabled = !r.boolean(f) },
			"mode":    func(f field) { e.mode = r.choice(f, modes...) },
			"safety":  func(f field) { e.safety = r.choice(f, "low", "medium", "high") },
			"args":    func(f field) { e.args, e.hasArgs = r.args(f), true },
			"output":  func(f field) { e.output = r.toolOutput(f) },

			"rate_limit": func(f field) { e.rate = r.toolRate(f) },
			"approvers":  func(f field) { e.approvers = r.approvers(f) },
			"group":      func(f field) { e.group = r.group(f.node) },
			"after":      func(f field) { e.after = r.prerequisites(f) },
			"budget":     func(f field) { e.budgets = r.budgets(f) },
			"trusted":    func(f field) { e.trusted = r.boolean(f) },
			"labels":     func(f field) { e.labels = r.labels(f) },
			"outbound":   func(f field) { e.outbound = new(r.boolean(f)) },

			"aliases":         func(f field) { aliases[e] = r.texts(f) },
			"schema":          func(f field) { e.schema = r.schema(f) },
			"sql":             func(f field) { e.sql = new(r.sql(f, sql)) },
			"roles":           r.misplaced("under requires, as in requires: {roles: [ops]}"),
			"scopes":          r.misplaced("under requires, as in requires: {scopes: [deploy]}"),
			"requires":        func(f field) { r.requires(f, e) },
			"windows":         func(f field) { e.windows = r.windows(f) },
			"outside_windows": func(f field) { e.outsideWindows = r.choice(f, "deny", "ask") },
		})
		if !toolglob.IsValid(e.key) || e.key == "" || e.key != strings.TrimSpace(e.key) {
			r.errorf(tool.key, "%q is not a tool's name or a valid glob", e.key)
		}
		if e.isGlob {
			table.globs = append(table.globs, e)
		} else {
			table.exact[e.key] = e
		}
	}
	r.addAliases(table, aliases)
	slices.SortFunc(table.globs, func(a, b *entry) int {
		return cmp.Or(slices.Compare(b.specificity(), a.specificity()), cmp.Compare(a.key, b.key))
	})
	return table
}

var wildcard = regexp.MustCompile(`[*?]|\[[^\]]*\]`)

// specificity ranks a glob by how much of the tool's name it fixes, then how
// much of the server's. Between equals, the stricter entry wins.
func (e *entry) specificity() []int {
	fixed := wildcard.ReplaceAllString(e.key, "")
	slash := strings.LastIndexByte(fixed, '/')
	strictness := slices.Index(modes, e.mode)
	if e.disabled {
		strictness = len(modes)
	}
	return []int{len(fixed[slash+1:]), max(slash, 0), strictness}
}

// ties reports whether two entries are globs of which neither is more specific.
func (e *entry) ties(other *entry) bool {
	return e.isGlob && other.isGlob && slices.Equal(e.specificity()[:2], other.specificity()[:2])
}

func (e *entry) namesServer() bool {
	server, _, hasOne := strings.Cut(e.key, "/")
	return hasOne && strings.Trim(server, "*") != ""
}

func (e *entry) isForAll() bool { return strings.Trim(e.key, "*/") == "" }

// matching returns the entries of a tool, the most specific first.
func (t *toolTable) matching(server, name string) (all matches) {
	if t == nil {
		return nil
	}
	if e := t.exact[server+"/"+name]; e != nil {
		all = append(all, e)
	}
	// A slash in a tool's name must not pass for a server's.
	if e := t.exact[name]; e != nil && !strings.Contains(name, "/") {
		all = append(all, e)
	}
	for _, e := range t.globs {
		if keyMatches(e.key, server, name) {
			all = append(all, e)
		}
	}
	return all
}

// keyMatches tries each slash in a key as the one after the server's name, since
// the names of servers and of tools can hold slashes too.
func keyMatches(key, server, name string) bool {
	for i := range len(key) {
		if key[i] == '/' && toolglob.Match(key[:i], server) && toolglob.Match(key[i+1:], name) {
			return true
		}
	}
	return !strings.Contains(key, "/") && toolglob.Match(key, name)
}
