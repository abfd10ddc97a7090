package interlock_lib.arguments_test

import data.interlock_lib.arguments

test_sound_arguments_pass if {
	result := arguments with input as {"facts": {"faults": []}}
	result == {"deny": set()}
}

test_each_fault_denies if {
	faults := [{"kind": "missing", "detail": "no path"}, {"kind": "type", "detail": "no string"}]
	result := arguments.deny with input.facts.faults as faults
	result == {
		{"rule": "args.missing", "reason": "no path", "message": "Correct the call: no path."},
		{"rule": "args.type", "reason": "no string", "message": "Correct the call: no string."},
	}
}
