# METADATA
# description: A tool that may be called only after another has succeeded, for the same thing.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"settings.after": null},
#   "rules": {"tool.prerequisite": ["tools.*.after"]}
# }
package interlock_lib.prerequisites

import data.interlock_lib.matches

deny contains {
	"rule": "tool.prerequisite",
	"reason": sprintf("the session has had no result of %s", [needed.text]),
	"message": sprintf("This needs a result of %s. Call that first.", [needed.text]),
} if {
	some needed in input.settings.after
	not _is_met(needed)
}

_is_met(needed) if {
	key := matches.key(needed.theirs, needed.own)
	_is_fresh(needed, input.state.memory[needed.name][key])
}

_is_fresh(needed, _) if not needed.within

_is_fresh(needed, succeeded) if input.now - succeeded <= needed.within
