package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/sql"
	"github.com/interlock/interlock/pdp/internal/value"
)

type sqlSettings struct {
	dialect               sql.Dialect
	readOnly              bool
	maxRows               int64 // 0 for no cap
	statements, functions []string
	tables                []string // regular expressions for keys
}

var defaultSQL = sqlSettings{dialect: sql.Postgres, readOnly: true}

// sql returns s with the changes that a mapping makes.
func (r *reader) sql(f field, s sqlSettings) sqlSettings {
	r.mapping(f, keys{
		"dialect": func(f field) {
			s.dialect = sql.Postgres
			if name := r.choice(f, "postgres", "postgresql", "mysql", "mariadb"); name == "mysql" || name == "mariadb" {
				s.dialect = sql.MySQL
			}
		},
		"read_only": func(f field) { s.readOnly = r.boolean(f) },
		"max_rows": func(f field) {
			before := len(r.errs)
			s.maxRows = r.count(f, "rows")
			if len(r.errs) == before && (s.maxRows < 1 || s.maxRows > 1e15) {
				r.errorf(f.node, "max_rows must be from 1 to 10^15: leave it out for no cap")
			}
		},
		"forbidden_statements": func(f field) { s.statements = r.eachText(f, statementKind) },
		"forbidden_tables":     func(f field) { s.tables = r.eachText(f, tablePattern) },
		"allowed_functions":    func(f field) { s.functions = r.eachText(f, functionName) },
	})
	return s
}

// separators are what people put between names. In a name, one means that two
// entries have run together, and neither would match.
const separators = " ,;，、；\u00a0\u3000"

// eachText reads a list whose entries are converted, or else have a problem.
func (r *reader) eachText(f field, convert func(string) (converted, problem string)) (all []string) {
	for _, entry := range r.texts(f) {
		converted, problem := convert(entry.text)
		if problem != "" {
			r.errs = append(r.errs, entry.errorf("%s", problem))
		}
		all = append(all, converted)
	}
	return all
}

func statementKind(entry string) (kind, problem string) {
	if kind = strings.ToLower(entry); !slices.Contains(sql.Kinds, kind) {
		problem = "a kind of statement is one of " + strings.Join(sql.Kinds, ", ")
	}
	return kind, problem
}

func functionName(entry string) (name, problem string) {
	if name = strings.ToLower(strings.TrimSuffix(entry, "()")); strings.ContainsAny(name, "()\"`"+separators) {
		problem = "write one function's name, as name or schema.name, with * for any text"
	} else if strings.ContainsAny(name, "*?") && strings.ContainsAny(name, `[]{}\`) {
		problem = "only * and ? are wildcards here"
	}
	return strings.TrimPrefix(name, "pg_catalog."), problem
}

// TableKey returns the form in which tables are compared.
func TableKey(t sql.Table) string { return t.Schema + "\x00" + t.Name }

// tablePattern takes name or schema.name, in which * and ? are wildcards.
func tablePattern(entry string) (pattern, problem string) {
	parts := strings.Split(strings.ToLower(entry), ".")
	for i, part := range parts {
		bare := strings.Trim(part, "\"`")
		if bare == "" || len(parts) > 2 || strings.ContainsAny(bare, "\"`%[") || bare == part && strings.ContainsAny(bare, separators) {
			return "", "write one table as name or schema.name, with * for any text"
		}
		parts[i] = strings.NewReplacer(`\*`, `[^\x00]*`, `\?`, `[^\x00]`).Replace(regexp.QuoteMeta(bare))
	}
	// A query that names no schema may mean any, but that cannot make audit.*
	// cover every table.
	switch name := parts[len(parts)-1]; {
	case len(parts) == 1:
		return `\x00` + name + "$", ""
	case name != `[^\x00]*` || parts[0] == "public":
		return "^(?:" + parts[0] + `)?\x00` + name + "$", ""
	case parts[0] == "pg_catalog":
		return `^(?:pg_catalog\x00|\x00pg_)`, ""
	default:
		return "^" + parts[0] + `\x00`, ""
	}
}

type sqlFields struct{ dialect, readOnly, forbiddenStatements, allowedFunctions, forbiddenTables, maxRows value.Value }

var sqlRecord = value.NewRecord[sqlFields]()

func (s *sqlSettings) value() value.Value {
	if s == nil {
		return value.Value{}
	}
	var maxRows value.Value
	if s.maxRows > 0 {
		maxRows = value.Int(s.maxRows)
	}
	return sqlRecord.Object(&sqlFields{
		dialect: value.String(string(s.dialect)), readOnly: value.Bool(s.readOnly), maxRows: maxRows, allowedFunctions: value.Strings(s.functions),
		forbiddenStatements: value.Strings(s.statements), forbiddenTables: value.StringIfAny(strings.Join(s.tables, "|")),
	})
}
