package interlock_lib.access_test

import data.interlock_lib.access

# The effect and rule of every finding.
_result(call) := {[effect, finding.rule] | some effect in ["deny", "ask"]; some finding in sets[effect]} if {
	sets := access with input as call with data.interlock_config.sensitive_modes as {"medium": "ask", "high": "deny"}
}

_caller(roles, scopes) := {
	"settings": {"requires": {"roles": ["ops", "admin"], "scopes": ["a", "b"]}},
	"principal": {"roles": roles, "scopes": scopes},
}

_at(open, outside) := {"settings": {"windows": {"outside": outside, "text": "Sat"}}, "facts": {"in_window": open}}

test_one_role_and_all_scopes_pass if _result(_caller(["admin"], ["b", "a"])) == set()

test_a_missing_role if _result(_caller(["dev"], ["a", "b"])) == {["deny", "caller.role"]}

test_a_missing_scope if _result(_caller(["ops"], ["a"])) == {["deny", "caller.scope"]}

test_windows[outside] if {
	some outside in ["deny", "ask"]
	_result(_at(true, outside)) == set()
	_result(_at(false, outside)) == {[outside, "tool.window"]}
}

test_a_sensitive_call_gets_the_mode_of_its_tier if {
	_result({"facts": {"risk": "medium", "sensitive": true}}) == {["ask", "risk.sensitive"]}
	_result({"facts": {"risk": "high", "sensitive": true}}) == {["deny", "risk.sensitive"]}
	_result({"facts": {"risk": "high"}}) == set()
}
