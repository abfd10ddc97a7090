package interlock_lib.tools_test

import data.interlock_lib.tools

# The sets that are not empty.
_result(settings) := {name: findings | some name, findings in sets; count(findings) > 0} if {
	sets := tools with input.settings as settings with data.interlock_config.default_effect as "ask"
}

test_auto if _result({"admitted": true, "enabled": true, "mode": "auto"}) == {"allow": {{
	"rule": "tool.auto",
	"reason": "the tool is admitted and no rule objects",
}}}

test_ask if _result({"admitted": true, "enabled": true, "mode": "ask"}) == {"ask": {{
	"rule": "tool.ask",
	"reason": "the tool's mode is ask",
	"message": "Every use of this tool needs a person's approval.",
}}}

test_deny if _result({"admitted": true, "enabled": true, "mode": "deny"}) == {"deny": {{
	"rule": "tool.deny",
	"reason": "the tool's mode is deny",
	"message": "This tool may not be used.",
}}}

test_disabled if _result({"admitted": true, "enabled": false}) == {"deny": {{
	"rule": "tool.disabled",
	"reason": "the policy sets enabled: false for this tool",
	"message": "This tool is not available.",
}}}

test_not_admitted if _result({"admitted": false, "enabled": true}) == {"otherwise": {{
	"effect": "ask",
	"rule": "tool.default",
	"reason": "neither the settings nor an allow rule admits this call",
	"message": "The policy does not admit this call.",
}}}

test_conflict if _result({"admitted": true, "enabled": true, "conflict": "a and b differ"}) == {"deny": {{
	"rule": "tool.conflict",
	"reason": "a and b differ",
	"message": "This tool may not be used.",
}}}
