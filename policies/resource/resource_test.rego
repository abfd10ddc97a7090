package interlock_lib.resource_test

import data.interlock_lib.resource

test_the_default_for_tools_does_not_apply if {
	findings := resource.allow with data.interlock_config.default_effect as "deny"
	{finding.rule | some finding in findings} == {"resource.ok"}
}
