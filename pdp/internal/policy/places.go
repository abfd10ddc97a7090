package policy

import (
	"slices"
	"strings"
)

// settingOf holds the key behind each of the library's rules, where @ is one of the tool's entries.
// The first that the file has counts, and else the last.
var settingOf = map[string]string{
	"tool.auto": "@.mode @.safety @ admit", "tool.ask": "@.mode @.safety approval.default_mode @ admit", "tool.deny": "@.mode @.safety @",
	"tool.disabled": "@.enabled", "tool.conflict": "@", "tool.default": "default", "tool.changed": "changed_tools", "tool.window": "@.windows",
	"caller.role": "@.requires.roles", "caller.scope": "@.requires.scopes", "rate.limit": "@.rate_limit",
	"args.missing": "@.args", "args.type": "@.args", "args.schema": "@.schema",
	"path.outside": "allowed_dirs", "path.forbidden": "forbidden_dirs", "path.reveals": "forbidden_dirs", "path.read_only": "read_only_dirs",
	"file.size": "max_file_size", "file.overwrite": "overwrite", "file.delete": "delete",
	"http.host": "allowed_hosts", "http.method": "allowed_methods", "shell.command": "allowed_commands",
	"sql.read_only": "@.sql.read_only sql.read_only", "sql.statement": "@.sql.forbidden_statements sql.forbidden_statements",
	"sql.table": "@.sql.forbidden_tables sql.forbidden_tables", "sql.max_rows": "@.sql.max_rows sql.max_rows",
	"risk.sensitive": "sensitive_dirs sensitive_hosts", "flow.private": "flows.outbound", "flow.injection": "flows.outbound",
	"input.length": "input.max_length", "input.injection": "input.injection", "output.injection": "@.output.injection output.injection",
	"output.blocked": "@.output.block output.block", "output.not_json": "@.output", "output.missing_key": "@.output",
}

// SettingFor returns the key that a rule of the library goes by, if there is one, and
// its file and line, if it is set.
func (p *Policy) SettingFor(rule, server, tool string) (key, place string) {
	r, root := p.reread()
	entries := p.tools.matchingCall(server, tool)
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.contradicts(rule) })
	for way := range strings.FieldsSeq(settingOf[rule]) {
		names := strings.Split(way, ".")
		ways := [][]string{names}
		if names[0] == "@" {
			ways = nil
			for _, e := range entries {
				ways = append(ways, append([]string{"tools", e.key}, names[1:]...))
			}
		}
		for _, names := range ways {
			if at, ok := r.lookUp(root, names); ok {
				return strings.Join(names, "."), r.place(at.key)
			}
		}
		if way[0] != '@' && way != "admit" {
			key = way
		}
	}
	return key, ""
}

// LineOf returns the line of a key in the settings, or 0 if it is not set.
func (p *Policy) LineOf(names ...string) int {
	r, root := p.reread()
	if at, ok := r.lookUp(root, names); ok {
		return at.key.Line
	}
	return 0
}

func (p *Policy) reread() (r *reader, root field) {
	r = new(reader)
	if p.file != nil {
		r.file = p.file.Name
		root, _ = r.document(p.file.Text) // it has been read before
	}
	return r, root
}

// contradicts reports whether an entry asks for another outcome than a rule on modes gives.
func (e *entry) contradicts(rule string) bool {
	mode, isOnTool := strings.CutPrefix(rule, "tool.")
	return isOnTool && (slices.Contains(modes, mode) && e.mode != "" && e.mode != mode || mode == "disabled" && !e.disabled)
}

func (r *reader) lookUp(at field, names []string) (field, bool) {
	for _, name := range names {
		if at.node == nil {
			return at, false
		}
		fields := r.fields(at)
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 {
			return at, false
		}
		at = fields[i]
	}
	return at, true
}
