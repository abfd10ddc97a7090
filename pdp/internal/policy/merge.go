package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A merged is what all the entries that match a tool say together. It is the most
// specific one, with the restrictions of the others for the keys that it leaves unset.
// What only permits, such as mode: auto or read_only: false, is never inherited.
type merged struct {
	entry
	matches matches
	// leastMode and leastSafety are inherited. They can only make the tool's own stricter.
	leastMode, leastSafety string
	// safetySetsMode says that no mode is set where leastSafety is, or before it.
	safetySetsMode bool
	// addedArgs holds the roles that are inherited from a glob.
	addedArgs []Arg
	// conflict names two equally specific entries that disagree, or is empty.
	conflict  string
	inherited []Inheritance
}

// matches holds the entries of one tool, the most specific first.
type matches []*entry

// setting returns the most specific entries that set a key. There are several only if they tie.
func (all matches) setting(key string) (found matches) {
	for _, e := range all {
		if e.set[key] != nil && (found == nil || e.ties(found[0])) {
			found = append(found, e)
		}
	}
	return found
}

func (all matches) any(holds func(*entry) bool) bool { return slices.ContainsFunc(all, holds) }

// strictest returns the last of the ranked words that an entry has, or "".
func (all matches) strictest(ranked []string, word func(*entry) string) (most string) {
	for _, e := range all {
		most = stricter(ranked, most, word(e))
	}
	return most
}

func stricter(ranked []string, a, b string) string {
	if slices.Index(ranked, b) > slices.Index(ranked, a) {
		return b
	}
	return a
}

var tiers = []string{"low", "medium", "high"}

// applying takes the name in a call, and returns nil for a tool with no entry. The same entries give the same pointer.
func (s *Settings) applying(server, name string) *merged {
	all := s.tools.matchingCall(server, name)
	if all == nil {
		return nil
	}
	var key strings.Builder
	for _, e := range all {
		fmt.Fprintf(&key, "%q%t", e.key, e.ofAlias)
	}
	m, known := s.tools.merged.Load(key.String())
	if !known {
		m, _ = s.tools.merged.LoadOrStore(key.String(), s.merge(all))
	}
	return m.(*merged)
}

func (s *Settings) merge(all matches) *merged {
	m := &merged{entry: *all[0], matches: all}
	if len(all) == 1 {
		return m
	}
	s.mergeModes(m)
	s.mergeAliasModes(m)
	for _, e := range all.setting("approvers") {
		m.approvers = max(m.approvers, e.approvers)
	}
	if all.setting("outbound").any(func(e *entry) bool { return *e.outbound }) {
		m.outbound = new(true)
	}
	for _, e := range all.setting("labels") {
		m.labels = distinct(slices.Concat(m.labels, e.labels))
	}
	m.inherit("requires", func(e *entry) { m.roles, m.scopes = e.roles, e.scopes })
	m.inherit("windows", func(e *entry) { m.windows, m.outsideWindows = e.windows, e.outsideWindows })
	m.inherit("rate_limit", func(e *entry) { m.rate = e.rate })
	m.inherit("group", func(e *entry) { m.group = e.group })
	m.inherit("after", func(e *entry) { m.after = e.after })
	m.inherit("budget", func(e *entry) { m.budgets = e.budgets })
	m.inherit("schema", func(e *entry) { m.schema = e.schema })
	m.inherit("args", func(e *entry) {
		if e.isGlob {
			m.addedArgs = e.args
		} else if len(e.args) > 0 {
			m.args, m.hasArgs = e.args, true
		}
	})
	s.mergeSQL(m)
	s.mergeOutput(m)
	m.listInherited()
	return m
}

// inherit calls take with the entry that a key comes from, unless that is the first.
func (m *merged) inherit(key string, take func(*entry)) {
	found := m.matches.setting(key)
	for _, other := range found {
		if m.conflict == "" && other != found[0] && !sameValue(other.set[key], found[0].set[key]) {
			m.conflict = fmt.Sprintf("the entries %q and %q are equally specific, and differ in %s: set that under the tool's own name", found[0].key, other.key, key)
		}
	}
	if found != nil && found[0] != m.matches[0] {
		take(found[0])
	}
}

// listInherited is for those who read a policy, and leaves out what only permits.
func (m *merged) listInherited() {
	for _, key := range strings.Fields("mode safety requires windows rate_limit schema args approvers group after budget labels outbound sql output") {
		for _, e := range m.matches.setting(key) {
			if e != m.matches[0] && e.restricts(key) {
				m.inherited = append(m.inherited, Inheritance{key, e.key})
			}
		}
	}
	for _, e := range m.matches[1:] {
		if e.disabled && m.disabled && !m.matches[0].disabled {
			m.inherited = append(m.inherited, Inheritance{"enabled: false", e.key})
		}
		if e.mode == "deny" && m.leastMode == "deny" && m.mode != "" && m.mode != "deny" {
			m.inherited = append(m.inherited, Inheritance{"mode", e.key})
		}
	}
}

// restricts reports whether a key that an entry sets does more than permit.
func (e *entry) restricts(key string) bool {
	if key == "enabled" {
		return e.disabled
	}
	if key == "trusted" {
		return false
	}
	permits := []string{"", "false", "auto", "low", "none"}
	node := e.set[key]
	return len(node.Content) > 0 || !slices.Contains(permits, node.Value) && (key != "approvers" || e.approvers > 1)
}

func sameValue(a, b *yaml.Node) bool {
	var x, y any
	return a.Decode(&x) == nil && b.Decode(&y) == nil && reflect.DeepEqual(x, y)
}

// mergeModes lets a server's entries disable or deny, whatever those that name no server say.
func (s *Settings) mergeModes(m *merged) {
	all := m.matches
	ofServer := slices.DeleteFunc(slices.Clone(all), func(e *entry) bool { return !e.namesServer() })
	m.disabled = slices.Concat(all.setting("enabled"), ofServer.setting("enabled")).any(func(e *entry) bool { return e.disabled })

	m.leastMode = all.setting("mode").strictest(modes, func(e *entry) string { return e.mode })
	declared := func(e *entry) string { return cmp.Or(e.mode, s.safetyModes[e.safety]) }
	first := slices.IndexFunc(ofServer, func(e *entry) bool { return declared(e) != "" })
	if first >= 0 && declared(ofServer[first]) == "deny" || ofServer.setting("mode").any(func(e *entry) bool { return e.mode == "deny" }) {
		m.leastMode = "deny"
	}

	if rated := all.setting("safety"); rated != nil {
		m.leastSafety = rated.strictest(tiers, func(e *entry) string { return e.safety })
		m.safetySetsMode = all[:slices.Index(all, rated[0])+1].setting("mode") == nil
	}
}

func (s *Settings) mergeSQL(m *merged) {
	own := *cmp.Or(m.sql, &s.sql)
	m.sql = &own
	m.inherit("sql.dialect", func(e *entry) { own.dialect = e.sql.dialect })
	m.inherit("sql.read_only", func(e *entry) { own.readOnly = own.readOnly || e.sql.readOnly })
	m.inherit("sql.forbidden_statements", func(e *entry) { own.statements = distinct(slices.Concat(own.statements, e.sql.statements)) })
	m.inherit("sql.forbidden_tables", func(e *entry) { own.tables = distinct(slices.Concat(own.tables, e.sql.tables)) })
	m.inherit("sql.max_rows", func(e *entry) { own.maxRows = min(cmp.Or(own.maxRows, e.sql.maxRows), e.sql.maxRows) })
}

func (s *Settings) mergeOutput(m *merged) {
	if !m.matches[1:].any(func(e *entry) bool { return e.output != nil }) {
		return
	}
	own, top := *cmp.Or(m.output, new(ToolOutput)), &s.Text.output
	m.output = &own
	for _, e := range m.matches[1:] {
		for _, p := range cmp.Or(e.output, new(ToolOutput)).patterns {
			if !own.defines(p.Name) {
				own.patterns = append(slices.Clip(own.patterns), p)
			}
		}
	}
	m.inherit("output.mask", func(e *entry) {
		if len(e.output.mask) > 0 {
			own.mask = slices.Concat(top.mask, e.output.mask)
		}
	})
	m.inherit("output.block", func(e *entry) { own.block = slices.Concat(top.block, e.output.block) })
	m.inherit("output.required_keys", func(e *entry) { own.required = slices.Concat(top.required, e.output.required) })
	m.inherit("output.allowed_fields", func(e *entry) { own.allowed = e.output.allowed })
	m.inherit("output.require_json", func(e *entry) { own.requireJSON = ifTrue(e.output.requireJSON) })
	m.inherit("output.mask_secrets", func(e *entry) { own.maskSecrets = ifTrue(e.output.maskSecrets) })
	m.inherit("output.injection", func(e *entry) {
		own.injection = stricter([]string{"flag", "ask", "deny"}, top.injection, e.output.injection)
	})
}

func ifTrue(b *bool) *bool {
	if *b {
		return b
	}
	return nil
}

// keysSet returns the values in an entry by their keys, and those in its sql and output too.
func keysSet(tool field) map[string]*yaml.Node {
	set, quiet := map[string]*yaml.Node{}, new(reader) // its mistakes are reported where it is read
	for _, f := range quiet.fields(tool) {
		set[f.name] = f.node
		if f.name == "sql" || f.name == "output" {
			for _, inner := range quiet.fields(f) {
				set[f.name+"."+inner.name] = inner.node
			}
		}
	}
	return set
}
