# METADATA
# description: Which tools may be called at all, and in which mode.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "hides_tools": true,
#   "rules": {
#     "tool.ask": ["tools.*.mode", "tools.*.safety", "approval.default_mode", "tools.*", "admit"],
#     "tool.auto": ["tools.*.mode", "tools.*.safety", "tools.*", "admit"],
#     "tool.conflict": ["tools.*"],
#     "tool.default": ["default"],
#     "tool.deny": ["tools.*.mode", "tools.*.safety", "tools.*"],
#     "tool.disabled": ["tools.*.enabled"]
#   }
# }
package interlock_lib.tools

import data.interlock_config as config

deny contains {
	"rule": "tool.disabled",
	"reason": "the policy sets enabled: false for this tool",
	"message": "This tool is not available.",
} if {
	input.settings.enabled == false
}

deny contains {
	"rule": "tool.conflict",
	"reason": input.settings.conflict,
	"message": "This tool may not be used.",
} if {
	input.settings.conflict
}

deny contains {
	"rule": "tool.deny",
	"reason": "the tool's mode is deny",
	"message": "This tool may not be used.",
} if {
	input.settings.mode == "deny"
}

ask contains {
	"rule": "tool.ask",
	"reason": "the tool's mode is ask",
	"message": "Every use of this tool needs a person's approval.",
} if {
	input.settings.mode == "ask"
}

allow contains {"rule": "tool.auto", "reason": "the tool is admitted and no rule objects"} if {
	input.settings.mode == "auto"
}

# METADATA
# description: |
#   What a tool that the settings do not admit gets, unless a user's allow rule
#   admits the call or another rule is at least as strict.
otherwise contains {
	"effect": config.default_effect,
	"rule": "tool.default",
	"reason": "neither the settings nor an allow rule admits this call",
	"message": "The policy does not admit this call.",
} if {
	input.settings.admitted == false
}
