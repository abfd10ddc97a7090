package interlock_lib.lookups_test

import data.interlock_lib.lookups

_remembered(outcome) := found if {
	found := lookups.remember with input as {
		"settings": {"meets": [{"name": "n", "theirs": [["id"]]}]},
		"args": {"id": "o1"},
		"facts": {"outcome": outcome},
		"now": 5,
	}
}

test_a_success_is_remembered if _remembered("ok") == {{"name": "n", "key": `[["id","o1"]]`, "value": 5}}

test_nothing_else_is if {
	_remembered("error") == set()
	_remembered("pending") == set()
}
