# METADATA
# description: Who may call a tool, when, and what follows if the call touches something sensitive.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource"],
#   "skip_if": {"settings.requires": null, "settings.windows": null, "config.sensitive_modes": null},
#   "hides_tools": true,
#   "rules": {
#     "caller.role": ["tools.*.requires.roles"],
#     "caller.scope": ["tools.*.requires.scopes"],
#     "risk.sensitive": ["sensitive_dirs", "sensitive_hosts"],
#     "tool.window": ["tools.*.windows"]
#   }
# }
package interlock_lib.access

import data.interlock_config as config

deny contains {
	"rule": "caller.role",
	"reason": sprintf("the caller has none of the roles %s", [concat(", ", roles)]),
	"message": "The caller lacks a role that this tool requires.",
} if {
	roles := input.settings.requires.roles
	count(roles) > 0
	not _has_role
}

deny contains {
	"rule": "caller.scope",
	"reason": sprintf("the caller lacks the scope %s", [scope]),
	"message": "The caller lacks a scope that this tool requires.",
} if {
	some scope in input.settings.requires.scopes
	not scope in input.principal.scopes
}

deny contains _closed if input.settings.windows.outside == "deny"

deny contains _sensitive if config.sensitive_modes[input.facts.risk] == "deny"

ask contains _closed if input.settings.windows.outside == "ask"

ask contains _sensitive if config.sensitive_modes[input.facts.risk] == "ask"

_has_role if {
	some role in input.principal.roles
	role in input.settings.requires.roles
}

_closed := {
	"rule": "tool.window",
	"reason": sprintf("the time is outside the tool's windows: %s", [input.settings.windows.text]),
	"message": sprintf("This tool is for use in these windows: %s.", [input.settings.windows.text]),
} if {
	not input.facts.in_window
}

_sensitive := {
	"rule": "risk.sensitive",
	"reason": sprintf("the call touches sensitive_dirs or sensitive_hosts, so its risk is %s", [input.facts.risk]),
	"message": "The call touches a sensitive path or host.",
} if {
	input.facts.sensitive
}
