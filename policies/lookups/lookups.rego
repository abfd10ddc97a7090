# METADATA
# description: A result that meets a prerequisite is remembered, with its time.
# entrypoint: true
# custom: {
#   "stages": ["output"],
#   "skip_if": {"settings.meets": null}
# }
package interlock_lib.lookups

import data.interlock_lib.matches

remember contains {"name": met.name, "key": matches.key(met.theirs, met.theirs), "value": input.now} if {
	input.facts.outcome == "ok"
	some met in input.settings.meets
}
