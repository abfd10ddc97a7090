# METADATA
# description: Where the session has met the recipients and the URLs of a call.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource"],
#   "skip_if": {"config.provenance": null},
#   "rules": {
#     "provenance.unknown": ["provenance.unknown"],
#     "provenance.untrusted": ["provenance.untrusted"]
#   }
# }
package interlock_lib.provenance

import data.interlock_config as config

deny contains objection if some ["deny", objection] in _objections

ask contains objection if some ["ask", objection] in _objections

# What the agent names before any result has is from its user, whom a proxy does not see.
remember contains {"name": "interlock.trusted", "key": destination.address, "value": "call"} if {
	config.provenance.unknown == "allow"
	some destination in input.facts.destinations
	_source(destination) == "unknown"
}

_causes := {"untrusted": "only in untrusted content", "unknown": "nowhere"}

_objections contains [effect, {
	"rule": concat(".", ["provenance", source]),
	"reason": sprintf("the session has met %s %s", [destination.address, cause]),
	"message": sprintf("What %s names has come from neither the user nor a trusted tool.", [destination.arg]),
}] if {
	config.provenance
	some destination in input.facts.destinations
	source := _source(destination)
	effect := config.provenance[source]
	cause := _causes[source]
}

# A URL that is not known as it stands goes by its host, or the agent could just add to it.
_source(destination) := "trusted" if {
	_is_in("interlock.trusted", destination.address)
} else := "untrusted" if {
	_is_in("interlock.untrusted", destination.address)
} else := "trusted" if {
	_is_in("interlock.trusted", destination.host)
} else := "untrusted" if {
	_is_in("interlock.untrusted", destination.host)
} else := "unknown"

_is_in(list, key) if input.state.memory[list][key]
