package interlock_lib.arguments_test

import data.interlock_lib.arguments

test_sound_arguments_pass if {
	result := arguments with input as {"facts": {"faults": []}, "settings": {"arg_roles": ["read", "url"]}}
	result == {"deny": set(), "ask": set()}
}

test_each_fault_denies if {
	faults := [{"kind": "missing", "detail": "no path"}, {"kind": "type", "detail": "no string"}]
	result := arguments.deny with input.facts.faults as faults
	result == {
		{"rule": "args.missing", "reason": "no path", "message": "Correct the call: no path."},
		{"rule": "args.type", "reason": "no string", "message": "Correct the call: no string."},
	}
}

test_sql_asks if {
	result := arguments.ask with input.settings.arg_roles as ["sql"]
	result == {{
		"rule": "sql.unchecked",
		"reason": "the tool takes SQL, which this version does not parse",
		"message": "SQL needs a person's approval.",
	}}
}

test_a_command_asks if {
	result := arguments.ask with input.settings.arg_roles as ["shell"]
	result == {{
		"rule": "shell.unchecked",
		"reason": "the tool takes a shell command, which this version does not parse",
		"message": "Commands need a person's approval.",
	}}
}
