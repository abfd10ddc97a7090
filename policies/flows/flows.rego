# METADATA
# description: What a session has been exposed to, and what it may then send out.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource"],
#   "skip_if": {"settings.labels": null, "config.outbound": "allow"},
#   "rules": {
#     "flow.injection": ["flows.outbound"],
#     "flow.private": ["flows.outbound"]
#   }
# }
package interlock_lib.flows

import data.interlock_config as config

label contains name if some name in input.settings.labels

label contains "private" if {
	config.outbound != "allow"
	input.facts.sensitive
}

deny contains objection if {
	config.outbound == "deny"
	some objection in _exposures
}

ask contains objection if {
	config.outbound == "ask"
	some objection in _exposures
}

_outbound if input.settings.outbound

_outbound if {
	input.kind == "resource"
	count(input.facts.urls) > 0
}

_causes := {"private": "read private data", "injection": "met a suspected injection"}

_exposures contains {
	"rule": concat(".", ["flow", name]),
	"reason": sprintf("the call is outbound, and the session has %s", [cause]),
	"message": sprintf("This call could send data out, and the session has %s.", [cause]),
} if {
	_outbound
	some name in input.state.labels
	cause := _causes[name]
}
