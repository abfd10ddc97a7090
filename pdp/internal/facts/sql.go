package facts

import (
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/sql"
	"github.com/interlock/interlock/pdp/internal/value"
)

var (
	statementShape = value.NewShape("arg", "kinds", "tables", "functions", "writes", "opaque")
	tableShape     = value.NewShape("key", "name", "schema")
	functionShape  = value.NewShape("name", "class")
	unparsed       = value.NewShape("arg", "error")
)

// addSQL adds a fact for each statement in an argument.
func (g *gathering) addSQL(arg *policy.Arg, v *value.Value) {
	parsed, err := sql.Parse(g.tool.Dialect, v.Str())
	if err != nil {
		g.sql = append(g.sql, unparsed.Object(value.String(arg.Key), value.String(err.Error())))
		return
	}
	g.pending().scripts = append(g.pending().scripts, script{parsed, v})
	g.items += len(parsed.Statements) - 1
	for _, s := range parsed.Statements {
		tables, functions := value.New(value.KindArray), value.New(value.KindArray)
		for _, table := range s.Tables {
			tables.Append(tableShape.Object(value.String(policy.TableKey(table)), value.String(table.Name), value.StringIfAny(table.Schema)))
		}
		for _, function := range s.Functions {
			functions.Append(functionShape.Object(value.String(function.Name), value.String(function.Class)))
		}
		g.sql = append(g.sql, statementShape.Object(value.String(arg.Key), value.Strings(s.Kinds), tables, functions,
			value.Strings(s.Writes), value.Strings(s.Opaque)))
	}
}
