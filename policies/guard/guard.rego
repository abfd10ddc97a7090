# METADATA
# description: No command may operate Interlock, whether its argument has the role shell or only seems to be one.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"facts.shell": null, "facts.inferred": null},
#   "rules": {"shell.guard": []}
# }
package interlock_lib.guard

import data.interlock_config as config

deny contains _objection if {
	some line in input.facts.shell
	_operates(line)
}

deny contains _objection if {
	some line in input.facts.inferred.shell
	_operates(line)
}

_objection := {
	"rule": "shell.guard",
	"reason": "the command runs interlock, for more than checking or testing a policy",
	"message": "Tools cannot operate the guard. Ask the user to do that.",
}

_operates(line) if {
	some command in line.commands
	some at in _programs(command.words)
	regex.replace(lower(command.words[at]), _program_name, "$1") in config.programs
	not _harmless(_subcommand(array.slice(command.words, at + 1, count(command.words))), line)
}

# The last name in a path or a package, apart from a version and a Go file.
_program_name := `^(?:.*?[/\\])??([^/\\@]+)(?:@[^/]*)?(?:[/\\](?:\.|[^/\\]*\.go)?)*$`

# Where the words may name the program that runs: after go run, the flags are not told from their values.
_programs(words) := {at |
	leading := array.slice(words, 0, 32)
	some verb, word in leading
	word in {"run", "tool"}
	some at, _ in leading
	at > verb
	_flags_only(array.slice(words, verb + 1, at))
} if {
	regex.match(`(?:^|/)go$`, words[0])
} else := {0}

_flags_only(words) if {
	every at, _ in words {
		_is_flag_or_value(words, at)
	}
}

_is_flag_or_value(words, at) if startswith(words[at], "-")

_is_flag_or_value(words, at) if startswith(words[at - 1], "-")

# The arguments from the subcommand on, each with a space after it and none in it. Only the
# log's flags are passed over: any other could take the next word for its value.
_subcommand(args) := regex.replace(concat("", spaced), `^(?:--log-(?:level|format)[= ]\w+ )*`, "") if {
	spaced := [concat("", [regex.replace(word, `\s`, "?"), " "]) | some word in args]
}

# These neither open the state nor change what guards a tool.
_harmless(text, _) if regex.match(`^(?:help|version|completion|check|test|bench|demo|bundle verify) `, text)

_harmless(text, _) if regex.match(`^(?:[a-z]+ )?(?:-h|--help) $`, text)

# The words of a command end before the first that is not known, which could be any.
_harmless("", line) if line.unknown == []

_harmless(text, line) if {
	startswith(text, "decide ")
	not regex.match(` --(?:state|pdp)`, text)
	line.unknown == []
}
