package interlock_lib.search_test

import data.interlock_lib.search

_result(role, path) := result if {
	result := search with input.settings.arg_roles as [role] with input.facts.paths as [path]
}

_objection := {
	"rule": "path.reveals",
	"reason": "/w holds something in forbidden_dirs, which the tool cannot be told to leave out",
	"message": "The folder holds something that is off limits. Search a narrower one.",
}

test_a_clean_folder_passes if {
	result := _result("search", {"real": "/w"})
	[result.deny, result.ask, result.obligation] == [set(), set(), set()]
}

test_what_can_be_excluded_is[role] if {
	some role in ["search", "shell"]
	result := _result(role, {"real": "/w", "reveals": true, "excludable": true})
	[result.deny, result.ask, result.obligation] == [set(), set(), {{"type": "exclude_forbidden"}}]
}

test_else_a_tool_is_denied if {
	result := _result("search", {"real": "/w", "reveals": true})
	[result.deny, result.ask] == [{_objection}, set()]
}

test_else_a_command_or_a_glob_asks[role] if {
	some role in ["shell", "glob"]
	result := _result(role, {"real": "/w", "reveals": true})
	[result.deny, result.ask] == [set(), {_objection}]
}
