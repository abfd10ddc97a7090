package interlock_lib.flows_test

import data.interlock_lib.flows

_exposed := {"settings": {"outbound": true}, "state": {"labels": ["injection", "own", "private"]}}

test_outbound_calls_ask_after_exposure if {
	result := flows with input as _exposed with data.interlock_config.outbound as "ask"

	{finding.rule | some finding in result.ask} == {"flow.injection", "flow.private"}
	result.deny == set()
}

test_outbound_calls_can_be_denied if {
	result := flows with input as _exposed with data.interlock_config.outbound as "deny"

	count(result.deny) == 2
}

test_other_calls_and_sessions_pass if {
	every change in [{"settings": {"outbound": false}}, {"state": {"labels": ["own"]}}] {
		call := object.union(_exposed, change)
		flows.ask == set() with input as call with data.interlock_config.outbound as "ask"
	}
}

test_labels if {
	call := {"settings": {"labels": ["crm"]}, "facts": {"sensitive": true}}

	flows.label == {"crm", "private"} with input as call with data.interlock_config.outbound as "ask"
	flows.label == {"crm"} with input as call with data.interlock_config.outbound as "allow"
}
