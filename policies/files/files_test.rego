package interlock_lib.files_test

import data.interlock_lib.files

_config := {
	"allowed": {"prefixes": ["/w/"]},
	"forbidden": {"prefixes": ["/w/private/"]},
	"read_only": {"prefixes": ["/w/ref/"]},
	"protected": {"prefixes": ["/w/rules.yaml/"]},
	"allow_cwd": false,
	"overwrite": "ask",
	"delete": "allow",
}

# The facts of a call with one path.
_facts(role, real, more) := {"cwd_key": "/cwd/", "paths": [object.union(path, more)]} if {
	key := concat("", [real, "/"])
	path := {"role": role, "real": real, "key": key, "keys": [key]}
}

# Every finding, with its effect.
_result(facts, changes) := {[effect, finding] | some effect in ["deny", "ask"]; some finding in sets[effect]} if {
	config := object.union(_config, changes)
	sets := files with input.facts as facts with data.interlock_config as config
}

test_an_allowed_path_passes[role] if {
	some role in ["read", "list", "write", "edit", "delete"]
	_result(_facts(role, "/w/a", {}), {}) == set()
}

test_unresolved if _result({"paths": [{"role": "read", "path": "/w/a", "error": "a loop"}]}, {}) == {["deny", {
	"rule": "path.unresolved",
	"reason": "/w/a cannot be resolved: a loop",
	"message": "The path cannot be resolved.",
}]}

test_outside if _result(_facts("read", "/cwd/a", {}), {}) == {["deny", {
	"rule": "path.outside",
	"reason": "/cwd/a is outside allowed_dirs",
	"message": "The path is outside the allowed folders.",
}]}

test_allow_cwd if _result(_facts("read", "/cwd/a", {}), {"allow_cwd": true}) == set()

test_forbidden if _result(_facts("list", "/w/private", {}), {}) == {["deny", {
	"rule": "path.forbidden",
	"reason": "/w/private is in forbidden_dirs, or holds something that is",
	"message": "The path is off limits, or holds something that is.",
}]}

test_read_only[role] if {
	some role in ["write", "edit", "delete"]
	_result(_facts(role, "/w/ref/a", {}), {}) == {["deny", {
		"rule": "path.read_only",
		"reason": "/w/ref/a is in read_only_dirs, or holds something that is",
		"message": "The path may be read but not changed.",
	}]}
}

test_protected if _result(_facts("edit", "/w/rules.yaml", {}), {}) == {["deny", {
	"rule": "path.protected",
	"reason": "/w/rules.yaml is, or holds, the guard's own policy, program or configuration",
	"message": "Tools cannot change the guard's own files.",
}]}

test_what_cannot_be_changed_can_be_read[real] if {
	some real in ["/w/ref/a", "/w/rules.yaml"]
	_result(_facts("read", real, {}), {}) == set()
}

test_size if {
	_result({"content_size": 9}, {}) == set()
	_result({"content_size": 8}, {"max_file_size": 8}) == set()
	_result({"content_size": 9}, {"max_file_size": 8}) == {["deny", {
		"rule": "file.size",
		"reason": "9 bytes of content is over max_file_size of 8",
		"message": "The content is too large.",
	}]}
}

test_overwrite[effect] if {
	facts := _facts("write", "/w/a", {"overwrites": true})
	_result(facts, {"overwrite": "allow"}) == set()

	some effect in ["ask", "deny"]
	_result(facts, {"overwrite": effect}) == {[effect, {
		"rule": "file.overwrite",
		"reason": "/w/a exists and would be replaced",
		"message": "The call would replace an existing file.",
	}]}
}

test_delete[effect] if {
	some effect in ["ask", "deny"]
	_result(_facts("delete", "/w/a", {}), {"delete": effect}) == {[effect, {
		"rule": "file.delete",
		"reason": "/w/a, a file, would be deleted or moved",
		"message": "The call would delete or move a file.",
	}]}
}

test_a_short_walk_asks_where_a_glob_could_match if {
	asks := {["ask", {
		"rule": "path.subtree",
		"reason": "not everything below /w/a could be checked",
		"message": "The folder is too large to check, or cannot be read.",
	}]}
	_result(_facts("delete", "/w/a", {"incomplete": true}), {}) == asks
	_result(_facts("read", "/w/a", {"incomplete": true}), {"forbidden": {"pattern": "/secret/"}}) == asks
	_result(_facts("read", "/w/a", {"incomplete": true}), {}) == set()
}

test_a_word_outside_is_left_to_the_shell_family if _result(_facts("read", "/etc/a", {"word": true}), {}) == set()

test_a_readable_folder_is_only_for_reading if {
	readable := {"readable": {"prefixes": ["/lib/"]}}
	_result(_facts("read", "/lib/a", {}), readable) == set()
	count(_result(_facts("write", "/lib/a", {}), readable)) == 1
	count(_result(_facts("list", "/lib", {"runs": true}), readable)) == 1
}

test_a_scratch_file_may_be_written_and_deleted if {
	_result(_facts("write", "/tmp/a", {"scratch": true}), {}) == set()
	_result(_facts("delete", "/tmp/a", {"scratch": true}), {"delete": "ask"}) == set()
	count(_result(_facts("delete", "/tmp/a", {"scratch": true, "is_dir": true}), {"delete": "ask"})) == 1
	count(_result(_facts("delete", "/tmp/a", {"scratch": true}), {"delete": "deny"})) == 1
}
