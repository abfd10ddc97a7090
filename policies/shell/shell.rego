# METADATA
# description: Which commands may run. The files family also looks at the paths in them.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"facts.shell": null, "roles.shell": null},
#   "rules": {
#     "shell.command": ["allowed_commands", "sandboxed_commands"],
#     "shell.syntax": [],
#     "shell.unknown": [],
#     "shell.variable": ["allowed_variables"]
#   }
# }
package interlock_lib.shell

import data.interlock_config as config
import data.interlock_lib.files
import data.interlock_lib.folders

deny contains {
	"rule": "shell.syntax",
	"reason": sprintf("%s cannot be read as Bash: %s", [line.arg, line.error]),
	"message": sprintf("The command cannot be read as Bash: %s.", [line.error]),
} if {
	some line in input.facts.shell
}

ask contains {
	"rule": "shell.command",
	"reason": sprintf("%s, and is not in allowed_commands", [command.does]),
	"message": sprintf("%s, and is not an allowed command.", [command.does]),
} if {
	some line in input.facts.shell
	some command in line.commands
	not _allowed(command)
	not _left_to_sandbox(command)
	not _outweighed(command, line)
}

ask contains {
	"rule": "shell.variable",
	"reason": sprintf("the command sets %s, which may change what a program does", [name]),
	"message": sprintf("The command sets the variable %s, which may change what a program does.", [name]),
} if {
	not files.sandboxed
	some line in input.facts.shell
	some name in line.variables
	not name in config.allowed_variables
	not _harmless(name, line)
}

ask contains {
	"rule": "shell.unknown",
	"reason": sprintf("only running the command would tell %s", [what]),
	"message": sprintf("Only running the command would tell %s.", [what]),
} if {
	not files.contained
	some line in input.facts.shell
	some what in line.unknown
}

ask contains {
	"rule": "path.outside",
	"reason": sprintf("the command names %s, which is outside allowed_dirs", [path.real]),
	"message": "The command names, or runs in, a path outside the allowed folders.",
} if {
	"shell" in input.settings.arg_roles
	some path in input.facts.paths
	files.outside(path)
}

ask contains {
	"rule": concat(".", ["path", name]),
	"reason": sprintf("the command names %s, and may change it", [path.real]),
	"message": "The command names a path that it must not change.",
} if {
	"shell" in input.settings.arg_roles
	some name, list in {"read_only": config.read_only, "protected": config.protected}
	some path in input.facts.paths
	path.role == "mention"
	folders.reached(list, path)
}

_allowed(command) if _listed(command, command.key)

_allowed(command) if command.group in config.allowed_commands.groups

# The entry "make test" allows make -j 4 test.
_allowed(command) if _listed(command, command.plain_key)

# An entry such as "uv run pytest" names the command inside its wrapper.
_allowed(command) if {
	_listed(command, command.wrapped_key)
	not strings.any_prefix_match(command.wrapper_key, config.allowed_commands.keys)
}

_listed(command, key) if {
	not command.tail
	strings.any_prefix_match(key, config.allowed_commands.keys)
}

# The tail starts at an argument such as --force, which the entry must name.
_listed(command, key) if {
	some entry in config.allowed_commands.keys
	count(entry) > count(key) - count(command.tail)
	startswith(key, entry)
}

_left_to_sandbox(command) if {
	files.sandboxed
	not command.danger
}

# A person is shown one reason for a rule, which must be the danger if there is one.
_outweighed(command, line) if {
	not command.danger
	some other in line.commands
	other.danger
	not _allowed(other)
}

_harmless(name, line) if {
	"$harmless" in config.allowed_variables
	not name in line.harmful
}
