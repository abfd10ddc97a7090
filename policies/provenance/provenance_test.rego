package interlock_lib.provenance_test

import data.interlock_lib.provenance

_memory := {
	"interlock.trusted": {"a@example.com": "text", "example.com": "text"},
	"interlock.untrusted": {"a@example.com": "get", "b@example.com": "get", "example.com/x": "get", "example.org": "get"},
}

_sets(destination, unknown) := sets if {
	facts := {"destinations": [object.union({"arg": "to"}, destination)]}
	sets := provenance with input as {"facts": facts, "state": {"memory": _memory}}
		with data.interlock_config.provenance as {"untrusted": "ask", "unknown": unknown}
}

_asks(destination) := {finding.rule | some finding in _sets(destination, "allow").ask}

test_what_is_trusted_too_passes if _asks({"address": "a@example.com"}) == set()

test_what_is_only_untrusted_asks if _asks({"address": "b@example.com"}) == {"provenance.untrusted"}

test_a_url_goes_by_itself_and_then_by_its_host if {
	_asks({"address": "example.com/x", "host": "example.com"}) == {"provenance.untrusted"}
	_asks({"address": "example.com/y", "host": "example.com"}) == set()
	_asks({"address": "example.org/y", "host": "example.org"}) == {"provenance.untrusted"}
}

test_what_is_unknown_gets_the_setting if {
	{memo.key | some memo in _sets({"address": "c@example.com"}, "allow").remember} == {"c@example.com"}
	strict := _sets({"address": "c@example.com"}, "deny")
	{finding.rule | some finding in strict.deny} == {"provenance.unknown"}
	strict.remember == set()
}
