package interlock_lib.shell_test

import data.interlock_lib.shell

# The effect, rule and message of every finding. A dot stands for the end of a word.
_result(line) := {[effect, f.rule, f.message] | some effect in ["deny", "ask"]; some f in sets[effect]} if {
	allowed := ["go.vet.", "env.", "uv.run.a."]
	sets := shell with input.facts.shell as [line] with data.interlock_config.allowed_commands as allowed
}

_not_allowed := {["ask", "shell.command", "This use of a is not an allowed command."]}

test_leading_words_allow if _result({"commands": [{"name": "go", "key": "go.vet.x."}]}) == set()

test_every_command_counts if {
	_result({"commands": [{"name": "env", "key": "env."}, {"name": "a", "key": "a."}]}) == _not_allowed
}

test_an_entry_can_reach_into_a_wrapper if {
	_result({"commands": [{"name": "a", "key": "a.", "wrapper_key": "uv.run.", "wrapped_key": "uv.run.a."}]}) == set()
}

test_an_allowed_wrapper_allows_nothing_inside_it if {
	_result({"commands": [{"name": "a", "key": "a.", "wrapper_key": "env.", "wrapped_key": "env.a."}]}) == _not_allowed
}

test_syntax if {
	found := _result({"arg": "line", "error": "no end"})
	found == {["deny", "shell.syntax", "The command cannot be read as Bash: no end."]}
}

test_variables_and_unknowns_ask if _result({"variables": ["A"], "unknown": ["the value of $B"]}) == {
	["ask", "shell.variable", "The command sets the variable A."],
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
