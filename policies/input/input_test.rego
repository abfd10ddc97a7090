package interlock_lib.text_input_test

import data.interlock_lib.text_input

# The effect and the rule of each objection.
_result(facts, settings) := {[effect, finding.rule] | some effect in ["deny", "ask"]; some finding in sets[effect]} if {
	sets := text_input with input.facts as object.union({"findings": [], "length": 5}, facts)
		with input.settings as settings
}

_injection(strength) := {"findings": [{"kind": "injection", "field": "", "count": 1, "strength": strength}]}

test_no_settings_object_to_nothing if _result(_injection("strong"), {"injection": "off"}) == set()

test_length if {
	_result({}, {"max_length": 5}) == set()
	_result({}, {"max_length": 4}) == {["deny", "input.length"]}
}

test_a_strong_match_gets_the_setting if {
	_result(_injection("strong"), {"injection": "deny"}) == {["deny", "input.injection"]}
	_result(_injection("strong"), {"injection": "ask"}) == {["ask", "input.injection"]}
	_result(_injection("strong"), {"injection": "flag"}) == set()
}

test_a_weak_match_passes if _result(_injection("weak"), {"injection": "deny"}) == set()

test_judge if {
	_result({"judge": "safe"}, {}) == set()
	_result({"judge": "unsafe"}, {}) == {["deny", "judge.unsafe"]}
	_result({"judge": "error", "judge_error": "down"}, {}) == {["deny", "judge.unavailable"]}
}

test_it_passes_unless_a_rule_objects if {finding.rule | some finding in text_input.allow} == {"input.ok"}
