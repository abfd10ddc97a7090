package interlock_lib.sources_test

import data.interlock_lib.sources

_lists(text) := {memo.name | some memo in found} if {
	facts := {"addresses": ["a@example.com"], "outcome": "ok"}
	found := sources.remember with input as object.union({"facts": facts}, text)
		with data.interlock_config.provenance as {}
}

test_the_user_is_trusted if _lists({"stage": "input"}) == {"interlock.trusted"}

test_a_tool_is_not if _lists({"stage": "output", "tool": "fetch"}) == {"interlock.untrusted"}

test_a_trusted_tool_is_unless_it_fails if {
	trusted := {"stage": "output", "settings": {"trusted_tool": true}}
	_lists(trusted) == {"interlock.trusted"}
	_lists(object.union(trusted, {"facts": {"outcome": "error"}})) == {"interlock.untrusted"}
}
