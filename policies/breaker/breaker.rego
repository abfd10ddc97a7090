# METADATA
# description: A session that loops, or keeps being denied, is stopped.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource", "prompt"],
#   "skip_if": {"config.breaker": null},
#   "rules": {
#     "breaker.calls": ["breaker.calls"],
#     "breaker.denials": ["breaker.denials"],
#     "breaker.repeats": ["breaker.repeats"]
#   }
# }
package interlock_lib.breaker

import data.interlock_config as config

deny contains objection if {
	config.breaker.effect == "deny"
	some objection in _objections
}

ask contains objection if {
	config.breaker.effect == "ask"
	some objection in _objections
}

_causes := {"calls": "made %d calls", "denials": "been denied %d times", "repeats": "made this very call %d times"}

_objections contains {
	"rule": concat(".", ["breaker", kind]),
	"reason": sprintf("the session has lately %s", [cause]),
	"message": sprintf("The session has lately %s. Stop, and tell the user.", [cause]),
} if {
	some kind, format in _causes
	most := config.breaker[kind]
	input.state.recent[kind] >= most
	cause := sprintf(format, [input.state.recent[kind]])
}
