package interlock_lib.inferred_test

import data.interlock_lib.inferred

_config := {
	"forbidden": {"prefixes": ["/w/private/"]},
	"read_only": {"prefixes": ["/w/.git/"]},
	"protected": {"prefixes": ["/w/rules.yaml/"]},
}

_outcome(key, role) := outcome if {
	path := {"key": key, "keys": [key], "role": role, "real": key, "path": key, "arg": "file"}
	call := {"facts": {"inferred": {"paths": [path]}}}
	denied := inferred.deny with input as call with data.interlock_config as _config
	asked := inferred.ask with input as call with data.interlock_config as _config
	outcome := [{finding.rule | some finding in denied}, {finding.rule | some finding in asked}]
}

test_a_forbidden_path_is_denied_whatever_its_use if {
	_outcome("/w/private/a/", "list") == [{"path.forbidden"}, set()]
	_outcome("/elsewhere/a/", "write") == [set(), set()]
}

test_a_protected_path_may_only_be_read if {
	_outcome("/w/rules.yaml/", "write") == [{"path.protected"}, set()]
	_outcome("/w/.git/config/", "mention") == [set(), {"path.read_only"}]
	_outcome("/w/rules.yaml/", "list") == [set(), set()]
}

_asked(path) := {finding.rule | some finding in found} if {
	call := {"facts": {"inferred": {"paths": [object.union({"path": "/w/", "real": "/w/", "arg": "dir"}, path)]}}}
	found := inferred.ask with input as call with data.interlock_config as _config
}

test_what_cannot_be_checked_asks if {
	_asked({}) == set()
	_asked({"error": "a loop"}) == {"path.unresolved"}
	_asked({"reveals": true}) == {"path.reveals"}
	_asked({"incomplete": true}) == {"path.subtree"}
}
