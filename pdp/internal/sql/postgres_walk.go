package sql

import (
	"slices"
	"strings"
)

// walkPostgres visits every node, so a node that it does not know hides nothing.
// A node whose type can vary is wrapped in an object with that type as its key.
func (s *Statement) walkPostgres(v any, at scope) {
	for _, element := range get[[]any](v) {
		s.walkPostgres(element, at)
	}
	n := get[node](v)
	if name := get[string](n, "relname"); name != "" {
		s.names(get[string](n, "schemaname"), name)
	}
	if with := get[node](n, "withClause"); with != nil {
		queries := get[[]any](with, "ctes")
		names := make([]string, len(queries))
		for i, query := range queries {
			names[i] = get[string](query, "CommonTableExpr", "ctename")
		}
		at = at.enter(names, get[bool](with, "recursive"), func(i int, at scope) { s.walkPostgres(queries[i], at) })
	}
	for key, child := range n {
		inner := at
		switch key {
		case "withClause":
			continue
		case "RangeVar": // the target of a write is never wrapped, and never a query
			if at.isQuery(get[string](child, "schemaname"), get[string](child, "relname")) {
				continue
			}
		case "LockingClause": // its names are aliases
			if !at.planned {
				s.Writes = append(s.Writes, "a row lock")
			}
			continue
		case "FuncCall", "funccall":
			name := strings.Join(identifiers(get[[]any](child, "funcname")), ".")
			s.Functions = append(s.Functions, postgresFunctions().classify(strings.TrimPrefix(name, "pg_catalog.")))
		case "ColumnRef":
			s.mayCall(get[[]any](child, "fields")[1:])
		case "indirection":
			s.mayCall(get[[]any](child))
		case "DropStmt":
			s.namesDropped(get[string](child, "removeType"), get[[]any](child, "objects"))
		case "CommentStmt":
			s.namesDropped(get[string](child, "objtype"), []any{get[node](child, "object")})
		case "ExplainStmt":
			isAnalyze := func(option any) bool { return strings.HasPrefix(get[string](option, "DefElem", "defname"), "analy") }
			inner.planned = !slices.ContainsFunc(get[[]any](child, "options"), isAnalyze)
		}
		if kind := postgresKind(key, child); kind != "" && !at.planned {
			s.does(kind)
		}
		if what := postgresOpaque(key, child); what != "" {
			s.Opaque = append(s.Opaque, what)
		}
		s.walkPostgres(child, inner)
	}
}

func identifiers(nodes []any) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = get[string](n, "String", "sval")
	}
	return names
}

// mayCall notes fields that have a known function's name, since (x).f is f(x).
func (s *Statement) mayCall(fields []any) {
	for _, name := range identifiers(fields) {
		if f := postgresFunctions().classify(name); f.Class == writes || f.Class == escapes {
			s.Functions = append(s.Functions, f)
		}
	}
}

// namesDropped finds the tables in statements that give them as lists of names.
func (s *Statement) namesDropped(objectType string, objects []any) {
	for _, object := range objects {
		names := append([]string{""}, identifiers(get[[]any](object, "List", "items"))...)
		switch strings.TrimPrefix(objectType, "OBJECT_") {
		case "TABLE", "VIEW", "MATVIEW", "FOREIGN_TABLE", "SEQUENCE":
		case "COLUMN", "TRIGGER", "RULE", "POLICY", "TABCONSTRAINT":
			names = names[:len(names)-1]
		default:
			return
		}
		if n := len(names); n >= 2 {
			s.names(names[n-2], names[n-1])
		}
	}
}

// postgresKind returns the kind of statement that a node makes, if any.
func postgresKind(key string, n any) string {
	switch {
	case key == "intoClause":
		return "create"
	case key == "onConflictClause" && get[string](n, "action") == "ONCONFLICT_UPDATE":
		return "update"
	case key == "MergeWhenClause" && get[string](n, "commandType") != "CMD_NOTHING":
		return strings.ToLower(strings.TrimPrefix(get[string](n, "commandType"), "CMD_"))
	case key == "AlterTableCmd" && get[string](n, "subtype") == "AT_DropColumn":
		return "drop"
	}
	name, isStatement := strings.CutSuffix(key, "Stmt")
	if !isStatement || name[0] >= 'a' { // a field such as selectStmt
		return ""
	}
	switch name {
	case "Select", "Explain", "Insert", "Update", "Delete", "Merge", "Truncate", "Copy", "Call", "Transaction", "Lock":
		return strings.ToLower(name)
	case "VariableShow":
		return "show"
	case "VariableSet", "ConstraintsSet":
		return "set"
	case "Do":
		return "call"
	case "Prepare", "Execute", "Deallocate":
		return "prepare"
	case "Grant", "GrantRole":
		if get[bool](n, "is_grant") {
			return "grant"
		}
		return "revoke"
	case "Rename", "Comment", "ReassignOwned", "SecLabel":
		return "alter"
	case "Index", "View", "Rule", "Define", "CompositeType", "ImportForeignSchema":
		return "create"
	}
	return kindByPrefix(name)
}

func kindByPrefix(name string) string {
	for _, kind := range []string{"create", "alter", "drop"} {
		if strings.HasPrefix(strings.ToLower(name), kind) {
			return kind
		}
	}
	return "other"
}

// postgresOpaque names a node that runs, or reaches tables, in a way not shown.
func postgresOpaque(key string, n any) string {
	switch name := strings.ToLower(get[string](n, "name")); {
	case key == "DoStmt" || key == "CallStmt" || key == "ExecuteStmt" || key == "LoadStmt":
		return strings.ToUpper(strings.TrimSuffix(key, "Stmt"))
	case key == "CreateFunctionStmt" || key == "CreateTrigStmt" || key == "CreateEventTrigStmt" || key == "CreateExtensionStmt":
		return "a definition of code"
	case key == "CopyStmt" && get[string](n, "filename") != "":
		return "COPY with a file or program"
	case key == "DropdbStmt" || key == "DropOwnedStmt" || get[string](n, "targtype") == "ACL_TARGET_ALL_IN_SCHEMA" ||
		get[string](n, "removeType") == "OBJECT_SCHEMA" || get[string](n, "renameType") == "OBJECT_SCHEMA":
		return "a change to a whole schema"
	case key == "TruncateStmt" && get[string](n, "behavior") == "DROP_CASCADE":
		return "TRUNCATE CASCADE"
	case key == "VariableSetStmt" && slices.Contains([]string{"search_path", "standard_conforming_strings", "client_encoding"}, name):
		return "SET " + name
	}
	return ""
}
