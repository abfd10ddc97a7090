package facts

import (
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/sql"
	"github.com/interlock/interlock/pdp/internal/value"
)

type (
	statementFields struct{ arg, kinds, tables, functions, writes, opaque, error value.Value }
	tableFields     struct{ key, name, schema value.Value }
	functionFields  struct{ name, class value.Value }
)

var (
	statementRecord = value.NewRecord[statementFields]()
	tableRecord     = value.NewRecord[tableFields]()
	functionRecord  = value.NewRecord[functionFields]()
)

// addSQL adds a fact for each statement in an argument.
func (g *gathering) addSQL(arg *policy.Arg, v *value.Value) {
	parsed, err := sql.Parse(g.tool.Dialect, v.Str())
	if err != nil {
		g.sql = append(g.sql, statementRecord.Object(&statementFields{arg: value.String(arg.Key), error: value.String(err.Error())}))
		return
	}
	g.pending().scripts = append(g.pending().scripts, script{parsed, v})
	g.items += len(parsed.Statements) - 1
	for _, s := range parsed.Statements {
		tables, functions := value.New(value.KindArray), value.New(value.KindArray)
		for _, table := range s.Tables {
			tables.Append(tableRecord.Object(&tableFields{key: value.String(policy.TableKey(table)), name: value.String(table.Name), schema: value.StringIfAny(table.Schema)}))
		}
		for _, function := range s.Functions {
			functions.Append(functionRecord.Object(&functionFields{name: value.String(function.Name), class: value.String(function.Class)}))
		}
		g.sql = append(g.sql, statementRecord.Object(&statementFields{
			arg: value.String(arg.Key), kinds: value.Strings(s.Kinds), tables: tables, functions: functions, writes: value.Strings(s.Writes), opaque: value.Strings(s.Opaque),
		}))
	}
}
