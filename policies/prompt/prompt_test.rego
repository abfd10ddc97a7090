package interlock_lib.prompt_test

import data.interlock_lib.prompt

test_the_default_for_tools_does_not_apply if {
	findings := prompt.allow with data.interlock_config.default_effect as "deny"
	{finding.rule | some finding in findings} == {"prompt.ok"}
}
