package interlock_lib.masks_test

import data.interlock_lib.masks

# The effect and the rule of each objection.
_result(facts) := {[effect, finding.rule] | some effect in ["deny", "ask"]; some finding in sets[effect]} if {
	sets := masks with input.facts as facts
}

test_no_mask if _result({}) == set()

test_over_a_real_value if {
	_result({"masks": [{"kind": "email", "certain": true, "path": "/a"}]}) == {["deny", "write.mask"]}
}

test_over_what_cannot_be_read if {
	_result({"masks": [{"kind": "email", "certain": false}]}) == {["ask", "write.mask_unverified"]}
}
