package interlock_lib.budgets_test

import data.interlock_lib.budgets

_sets(args, more) := sets if {
	budget := object.union({"terms": {"limit": 9}, "arg": ["amount"], "by": [["customer"]], "scope": "global"}, more)
	call := {"tool": "refund", "principal": {"id": "a"}, "session": "s", "args": args}
	sets := budgets with input as object.union(call, {"settings": {"budgets": [budget]}})
}

test_an_argument_is_spent_by_another if {
	sets := _sets({"amount": 5, "customer": "c1"}, {})
	sets.spend == {{
		"rule": "tool.budget", "reason": "the budget for amount",
		"key": ["refund.amount by customer", "c1"], "amount": 5, "limit": 9,
	}}
	sets.deny == set()
}

test_calls_are_counted_for_a_session_under_a_name if {
	sets := _sets({}, {"arg": [], "by": [], "scope": "session", "name": "n"})
	sets.spend == {{
		"rule": "tool.budget", "reason": "the budget for calls",
		"key": ["n", "caller a", "session s"], "amount": 1, "limit": 9,
	}}
}

test_a_missing_amount_is_no_number if {element.amount | some element in _sets({"customer": "c1"}, {}).spend} == {null}

test_a_missing_or_mistyped_key_is_denied if {
	every args in [{"amount": 5}, {"amount": 5, "customer": ["c1"]}] {
		{finding.rule | some finding in _sets(args, {}).deny} == {"tool.budget"}
	}
}
