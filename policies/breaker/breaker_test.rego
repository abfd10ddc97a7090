package interlock_lib.breaker_test

import data.interlock_lib.breaker

# The effect and rule of every finding.
_result(settings) := {[effect, finding.rule] | some effect in ["deny", "ask"]; some finding in sets[effect]} if {
	sets := breaker with input.state.recent as {"calls": 20, "denials": 3, "repeats": 5}
		with data.interlock_config.breaker as object.union({"effect": "deny"}, settings)
}

test_below_the_limits_all_passes if _result({"calls": 21, "denials": 4, "repeats": 6}) == set()

test_each_limit_stops if {
	_result({"calls": 20}) == {["deny", "breaker.calls"]}
	_result({"denials": 3}) == {["deny", "breaker.denials"]}
	_result({"repeats": 5, "effect": "ask"}) == {["ask", "breaker.repeats"]}
}
