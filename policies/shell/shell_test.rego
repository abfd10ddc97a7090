package interlock_lib.shell_test

import data.interlock_lib.shell

# The effect, rule and message of every finding. A dot stands for the end of a word.
_result(line) := {[effect, f.rule, f.message] | some effect in ["deny", "ask"]; some f in sets[effect]} if {
	allowed := {"keys": ["go.vet.", "env.", "uv.run.a."], "groups": ["$readers"]}
	config := {"allowed_commands": allowed, "allowed_variables": ["$harmless", "OWN"]}
	sets := shell with input.facts.shell as [line] with data.interlock_config as config
}

_not_allowed := {["ask", "shell.command", "a acts, and is not an allowed command."]}

test_leading_words_allow if _result({"commands": [{"key": "go.vet.x."}]}) == set()

test_every_command_counts if {
	_result({"commands": [{"key": "env."}, {"does": "a acts", "key": "a."}]}) == _not_allowed
}

test_an_entry_can_reach_into_a_wrapper if {
	_result({"commands": [{"does": "a acts", "key": "a.", "wrapper_key": "uv.run.", "wrapped_key": "uv.run.a."}]}) == set()
}

test_an_allowed_wrapper_allows_nothing_inside_it if {
	command := {"does": "a acts", "key": "a.", "wrapper_key": "env.", "wrapped_key": "env.a."}
	_result({"commands": [command]}) == _not_allowed
}

test_a_group_allows_only_its_own if {
	_result({"commands": [{"does": "a acts", "group": "$readers"}]}) == set()
	_result({"commands": [{"does": "a acts", "group": "$tasks"}]}) == _not_allowed
}

test_a_danger_is_the_reason_shown if {
	_result({"commands": [{"does": "b acts"}, {"does": "a acts", "danger": true}]}) == _not_allowed
}

_in_sandbox(line, setting) := {finding.rule | some finding in found} if {
	call := {"sandboxed": true, "facts": {"shell": [line]}}
	config := {"sandboxed_commands": setting, "allowed_variables": []}
	found := shell.ask with input as call with data.interlock_config as config
}

test_a_sandbox_takes_all_but_dangers if {
	line := object.union(_unclear, {"commands": [{"does": "a acts"}]})
	_in_sandbox(line, "allow") == set()
	_in_sandbox(line, "ask") == {"shell.command", "shell.unknown", "shell.variable"}
	_in_sandbox(object.union(line, {"hides": true}), "allow") == {"shell.unknown"}
	_in_sandbox({"commands": [{"does": "a acts", "danger": true}]}, "allow") == {"shell.command"}
}

test_syntax if {
	found := _result({"arg": "line", "error": "no end"})
	found == {["deny", "shell.syntax", "The command cannot be read as Bash: no end."]}
}

_unclear := {"variables": ["A", "CI", "OWN"], "harmful": ["A", "OWN"], "unknown": ["the value of $B"]}

test_variables_and_unknowns_ask if _result(_unclear) == {
	["ask", "shell.variable", "The command sets the variable A, which may change what a program does."],
	["ask", "shell.unknown", "Only running the command would tell the value of $B."],
}

_folders := {
	"allowed": {"prefixes": ["/w/"]},
	"read_only": {"prefixes": ["/w/ref/"]},
	"protected": {"prefixes": ["/w/rules.yaml/"]},
}

# The rules that ask about a word.
_word(role, key) := {finding.rule | some finding in found} if {
	facts := {"paths": [{"role": role, "real": key, "key": key, "keys": [key], "word": true}]}
	call := {"settings": {"arg_roles": ["shell"]}, "facts": facts}
	found := shell.ask with input as call with data.interlock_config as _folders
}

test_a_word_outside_asks if _word("read", "/etc/a/") == {"path.outside"}

test_a_word_that_may_be_changed_asks if {
	_word("mention", "/w/rules.yaml/") == {"path.protected"}
	_word("mention", "/w/ref/a/") == {"path.read_only"}
	_word("read", "/w/ref/a/") == set()
}
