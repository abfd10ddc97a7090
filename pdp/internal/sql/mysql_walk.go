package sql

import (
	"reflect"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// A mysqlWalk follows a tree by reflection, so that no field of a node is missed.
type mysqlWalk struct {
	*Statement
	seen map[any]bool // the parser puts some nodes in two places
}

func (w *mysqlWalk) value(v reflect.Value, at scope) {
	switch v.Kind() {
	case reflect.Interface:
		w.value(v.Elem(), at)
	case reflect.Pointer:
		if !v.IsNil() {
			w.node(v.Interface(), at)
		}
	case reflect.Slice:
		for i := range v.Len() {
			w.value(v.Index(i), at)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanInterface() {
				w.value(v.Field(i), at)
			}
		}
	}
}

func (w *mysqlWalk) node(n any, at scope) {
	if _, literal := n.(ast.ValueExpr); literal || w.seen[n] {
		return
	}
	w.seen[n] = true
	fields := reflect.ValueOf(n).Elem()
	if statement, ok := n.(ast.StmtNode); ok {
		if kind := mysqlKind(statement); !at.planned {
			w.does(kind)
		}
	}
	if fields.Kind() == reflect.Struct {
		if with := fields.FieldByName("With"); with.IsValid() && with.Type() == reflect.TypeFor[*ast.WithClause]() && !with.IsNil() {
			at = w.enter(with.Interface().(*ast.WithClause), at)
		}
	}
	switch n := n.(type) {
	case *ast.TableName:
		if !at.isQuery(n.Schema.O, n.Name.O) {
			w.names(n.Schema.O, n.Name.O)
		}
	case *ast.GrantLevel:
		if n.TableName == "" {
			w.Opaque = append(w.Opaque, "a change to a whole schema")
		} else {
			w.names(n.DBName, n.TableName)
		}
	case *ast.ShowStmt:
		if n.Table != nil && n.DBName != "" {
			w.names(n.DBName, n.Table.Name.O)
		}
	case *ast.FuncCallExpr:
		if n.Schema.L != "" {
			w.Functions = append(w.Functions, Function{n.Schema.L + "." + n.FnName.L, unknown})
		} else if !strings.HasPrefix(n.FnName.L, "'tidb`") { // a literal such as DATE '2030-01-01'
			w.Functions = append(w.Functions, mysqlFunctions().classify(n.FnName.L))
		}
		if n.FnName.L == "last_insert_id" && len(n.Args) > 0 {
			w.Writes = append(w.Writes, "an assignment")
		}
	case *ast.UpdateStmt, *ast.DeleteStmt:
		at.with = nil // servers differ on whether a query can hide the target
	case *ast.ExplainStmt:
		at.planned = !n.Analyze
	}
	if !at.planned {
		w.effects(n)
	}
	w.value(fields, at)
}

func (w *mysqlWalk) enter(with *ast.WithClause, at scope) scope {
	w.seen[with] = true
	names := make([]string, len(with.CTEs))
	for i, query := range with.CTEs {
		names[i] = query.Name.O
	}
	return at.enter(names, with.IsRecursive, func(i int, at scope) { w.node(with.CTEs[i], at) })
}

// effects records what a node does that its kind does not say.
func (w *mysqlWalk) effects(n any) {
	opaque := func(what string) { w.Opaque = append(w.Opaque, what) }
	switch n := n.(type) {
	case *ast.SelectLockInfo:
		if n.LockType != ast.SelectLockNone {
			w.Writes = append(w.Writes, "a row lock")
		}
	case *ast.VariableExpr:
		if n.Value != nil {
			w.Writes = append(w.Writes, "an assignment")
		}
	case *ast.InsertStmt:
		if n.IsReplace {
			w.does("delete")
		}
		if len(n.OnDuplicate) > 0 {
			w.does("update")
		}
	case *ast.AlterTableSpec:
		switch n.Tp {
		case ast.AlterTableDropColumn, ast.AlterTableDropPartition:
			w.does("drop")
		case ast.AlterTableTruncatePartition:
			w.does("truncate")
		}
	case *ast.SelectIntoOption, *ast.LoadDataStmt:
		w.does("copy")
		opaque("a file on the server")
	case *ast.CallStmt:
		opaque("CALL")
	case *ast.PrepareStmt, *ast.ExecuteStmt, *ast.BinlogStmt:
		opaque("SQL in a string")
	case *ast.ProcedureInfo:
		opaque("a definition of code")
	case *ast.DropDatabaseStmt:
		opaque("a change to a whole schema")
	case *ast.UseStmt:
		opaque("USE")
	}
}

func mysqlKind(statement ast.StmtNode) string {
	switch name := strings.TrimSuffix(reflect.TypeOf(statement).Elem().Name(), "Stmt"); name {
	case "Select", "Explain", "Show", "Insert", "Update", "Delete", "Call":
		return strings.ToLower(name)
	case "SetOpr":
		return "select"
	case "TruncateTable":
		return "truncate"
	case "RenameTable", "RenameUser", "SetPwd":
		return "alter"
	case "ProcedureInfo":
		return "create"
	case "Grant", "GrantRole", "GrantProxy":
		return "grant"
	case "Revoke", "RevokeRole":
		return "revoke"
	case "LoadData":
		return "copy"
	case "Do":
		return "call"
	case "Set", "SetRole", "SetDefaultRole", "Use":
		return "set"
	case "Begin", "Commit", "Rollback", "Savepoint", "ReleaseSavepoint":
		return "transaction"
	case "LockTables", "UnlockTables":
		return "lock"
	case "Prepare", "Execute", "Deallocate":
		return "prepare"
	default:
		return kindByPrefix(name)
	}
}
