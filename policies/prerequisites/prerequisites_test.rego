package interlock_lib.prerequisites_test

import data.interlock_lib.prerequisites

_rules(args, more) := {finding.rule | some finding in found} if {
	needed := object.union({"name": "n", "theirs": [["id"]], "own": [["order"]], "text": "get_order"}, more)
	found := prerequisites.deny with input as {
		"settings": {"after": [needed]},
		"state": {"memory": {"n": {`[["id","o1"]]`: 100}}},
		"args": args,
		"now": 130,
	}
}

test_the_same_thing_passes if _rules({"order": "o1"}, {}) == set()

test_another_or_none_is_denied if {
	_rules({"order": "o2"}, {}) == {"tool.prerequisite"}
	_rules({}, {}) == {"tool.prerequisite"}
}

test_a_result_may_be_too_old if {
	_rules({"order": "o1"}, {"within": 30}) == set()
	_rules({"order": "o1"}, {"within": 29}) == {"tool.prerequisite"}
}
