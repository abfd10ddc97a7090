# METADATA
# description: The addresses in a text are remembered, as trusted or as untrusted, with where they came from.
# entrypoint: true
# custom: {
#   "stages": ["input", "output"],
#   "skip_if": {"config.provenance": null}
# }
package interlock_lib.sources

import data.interlock_config as config

remember contains {"name": _list, "key": address, "value": _origin} if {
	config.provenance
	some address in input.facts.addresses
}

default _origin := "text"

_origin := input.tool

default _list := "interlock.untrusted"

_list := "interlock.trusted" if input.stage == "input"

_list := "interlock.trusted" if {
	input.settings.trusted_tool
	input.facts.outcome == "ok"
}
