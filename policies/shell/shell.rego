# METADATA
# description: Which commands may run. The paths in them are for the files family.
# entrypoint: true
package interlock_lib.shell

import data.interlock_config as config

deny contains {
	"rule": "shell.syntax",
	"reason": sprintf("%s cannot be read as Bash: %s", [line.arg, line.error]),
	"message": sprintf("The command cannot be read as Bash: %s.", [line.error]),
} if {
	some line in input.facts.shell
}

ask contains {
	"rule": "shell.command",
	"reason": sprintf("%s, with these arguments, is not in allowed_commands", [command.name]),
	"message": sprintf("This use of %s is not an allowed command.", [command.name]),
} if {
	some line in input.facts.shell
	some command in line.commands
	not _allowed(command)
}

ask contains {
	"rule": "shell.variable",
	"reason": sprintf("the command sets %s", [name]),
	"message": sprintf("The command sets the variable %s.", [name]),
} if {
	some line in input.facts.shell
	some name in line.variables
}

ask contains {
	"rule": "shell.unknown",
	"reason": sprintf("only running the command would tell %s", [what]),
	"message": sprintf("Only running the command would tell %s.", [what]),
} if {
	some line in input.facts.shell
	some what in line.unknown
}

_allowed(command) if strings.any_prefix_match(command.key, config.commands)

# An entry such as "uv run pytest" names the command inside its wrapper.
_allowed(command) if {
	strings.any_prefix_match(command.wrapped_key, config.commands)
	not strings.any_prefix_match(command.wrapper_key, config.commands)
}
