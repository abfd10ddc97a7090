# METADATA
# description: Which commands may run. The files family also looks at the paths in them.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"facts.shell": null, "roles.shell": null},
#   "rules": {
#     "shell.command": ["allowed_commands"],
#     "shell.syntax": [],
#     "shell.unknown": [],
#     "shell.variable": []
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

ask contains {
	"rule": "path.outside",
	"reason": sprintf("the command names %s, which is outside allowed_dirs", [path.real]),
	"message": "The command names, or runs in, a path outside the allowed folders.",
} if {
	"shell" in input.settings.arg_roles
	some path in input.facts.paths
	key := path.key
	not files.allowed(key)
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

_allowed(command) if strings.any_prefix_match(command.key, config.allowed_commands)

# The entry "make test" allows make -j 4 test.
_allowed(command) if strings.any_prefix_match(command.plain_key, config.allowed_commands)

# An entry such as "uv run pytest" names the command inside its wrapper.
_allowed(command) if {
	strings.any_prefix_match(command.wrapped_key, config.allowed_commands)
	not strings.any_prefix_match(command.wrapper_key, config.allowed_commands)
}
