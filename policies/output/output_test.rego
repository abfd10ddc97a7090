package interlock_lib.text_output_test

import data.interlock_lib.text_output

_sets(facts, changes) := sets if {
	settings := object.union({"mask": ["secret"], "block": ["phone"], "injection": "deny"}, changes)
	sets := text_output with input.settings as settings
		with input.facts as object.union({"findings": [], "not_json": false, "missing_keys": []}, facts)
}

# The effect and the rule of each objection.
_result(facts, changes) := {[effect, finding.rule] |
	some effect in ["deny", "ask"]
	some finding in _sets(facts, changes)[effect]
}

_found(kind) := {"findings": [{"kind": kind, "field": "a.b", "count": 1}]}

_injection(strength) := {"findings": [{"kind": "injection", "field": "", "count": 1, "strength": strength}]}

test_a_masked_kind_is_an_obligation if {
	_sets(_found("secret"), {}).obligation == {{"type": "mask", "kind": "secret"}}
	_result(_found("secret"), {}) == set()
}

test_a_blocked_kind_is_denied if _sets(_found("phone"), {}).deny == {{
	"rule": "output.blocked",
	"reason": "the output holds a value of the kind phone in a.b",
	"message": "The output was withheld: it holds a value of the kind phone.",
}}

test_another_kind_is_left_alone if {
	_sets(_found("email"), {}).obligation == set()
	_result(_found("email"), {}) == set()
}

test_shape if {
	_result({"not_json": true}, {}) == {["deny", "output.not_json"]}
	_result({"missing_keys": ["a"]}, {}) == {["deny", "output.missing_key"]}
}

test_injection if {
	_result(_injection("strong"), {}) == {["deny", "output.injection"]}
	_result(_injection("strong"), {"injection": "ask"}) == {["ask", "output.injection"]}
	_result(_injection("strong"), {"injection": "flag"}) == set()
	_result(_injection("weak"), {}) == set()
}

test_judge if {
	_result({"judge": "safe"}, {}) == set()
	_result({"judge": "unsafe"}, {}) == {["deny", "judge.unsafe"]}
	_result({"judge": "error", "judge_error": "down"}, {}) == {["deny", "judge.unavailable"]}
}

test_it_passes_unless_a_rule_objects if {finding.rule | some finding in text_output.allow} == {"output.ok"}
