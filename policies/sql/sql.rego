# METADATA
# description: What a tool's SQL may do, and how many rows it may return.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"settings.sql": null},
#   "rules": {
#     "sql.read_only": ["tools.*.sql.read_only", "sql.read_only"],
#     "sql.statement": ["tools.*.sql.forbidden_statements", "sql.forbidden_statements"],
#     "sql.syntax": [],
#     "sql.table": ["tools.*.sql.forbidden_tables", "sql.forbidden_tables"],
#     "sql.unknown": []
#   }
# }
package interlock_lib.sql

deny contains {
	"rule": "sql.syntax",
	"reason": sprintf("%s cannot be read: %s", [statement.arg, statement.error]),
	"message": sprintf("The SQL cannot be read as %s: %s.", [input.settings.sql.dialect, statement.error]),
} if {
	some statement in input.facts.sql
}

deny contains {
	"rule": "sql.read_only",
	"reason": sprintf("the SQL must be read-only, and has %s", [what]),
	"message": sprintf("Only read-only SQL is allowed, and this has %s.", [what]),
} if {
	input.settings.sql.read_only
	some what in _writes
}

deny contains {
	"rule": "sql.statement",
	"reason": sprintf("%s is in sql.forbidden_statements", [kind]),
	"message": sprintf("Statements of the kind %s are not allowed.", [kind]),
} if {
	some statement in input.facts.sql
	some kind in statement.kinds
	kind in input.settings.sql.forbidden_statements
}

deny contains {
	"rule": "sql.table",
	"reason": sprintf("%s is in sql.forbidden_tables", [table.name]),
	"message": sprintf("The table %s is off limits.", [table.name]),
} if {
	some statement in input.facts.sql
	some table in statement.tables
	regex.match(input.settings.sql.forbidden_tables, table.key)
}

ask contains {
	"rule": "sql.unknown",
	"reason": sprintf("the SQL has %s, whose effect is not known", [what]),
	"message": sprintf("The effect of %s is not known.", [what]),
} if {
	_restricted
	some what in _opaque
}

obligation contains {"type": "limit_rows", "max_rows": input.settings.sql.max_rows}

_restricted if input.settings.sql.read_only

_restricted if input.settings.sql.forbidden_tables

_restricted if count(input.settings.sql.forbidden_statements) > 0

_writes contains input.facts.sql[_].writes[_]

_writes contains call if some call in _calls({"writes", "escapes"})

_opaque contains input.facts.sql[_].opaque[_]

_opaque contains call if some call in _calls({"unknown", "risky", "escapes"})

# These hold samples of every table's columns.
_opaque contains concat(" ", ["a read of", table.name]) if {
	input.settings.sql.forbidden_tables
	some statement in input.facts.sql
	some table in statement.tables
	regex.match(`^(?:pg_stats(?:_ext.*)?|pg_statistic(?:_ext_data)?|column_stat(?:s|istics))$`, table.name)
}

_calls(classes) := {concat("", [function.name, "()"]) |
	some statement in input.facts.sql
	some function in statement.functions
	function.class in classes
	not _allowed(function)
}

_allowed(function) if function.name in input.settings.sql.allowed_functions

# Only its own name admits a function that is known to do more than compute.
_allowed(function) if {
	function.class == "unknown"
	some entry in input.settings.sql.allowed_functions
	regex.match(`[*?]`, entry)
	glob.match(entry, ["."], function.name)
}
