# METADATA
# description: Arguments that cannot be judged.
# entrypoint: true
package interlock_lib.arguments

deny contains {
	"rule": concat(".", ["args", fault.kind]),
	"reason": fault.detail,
	"message": concat("", ["Correct the call: ", fault.detail, "."]),
} if {
	some fault in input.facts.faults
}

ask contains {
	"rule": "sql.unchecked",
	"reason": "the tool takes SQL, which this version does not parse",
	"message": "SQL needs a person's approval.",
} if {
	"sql" in input.settings.arg_roles
}

ask contains {
	"rule": "shell.unchecked",
	"reason": "the tool takes a shell command, which this version does not parse",
	"message": "Commands need a person's approval.",
} if {
	"shell" in input.settings.arg_roles
}
