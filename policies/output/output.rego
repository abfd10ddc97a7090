# METADATA
# description: What may come out of a tool or an agent, and what is masked on the way.
# entrypoint: true
# custom: {
#   "stages": ["output"],
#   "rules": {
#     "output.blocked": ["tools.*.output.block", "output.block"],
#     "output.injection": ["tools.*.output.injection", "output.injection"],
#     "output.missing_key": ["tools.*.output"],
#     "output.not_json": ["tools.*.output"],
#     "output.ok": []
#   }
# }
package interlock_lib.text_output

allow contains {"rule": "output.ok", "reason": "no rule objects to the output"}

obligation contains {"type": "mask", "kind": finding.kind} if {
	some finding in input.facts.findings
	finding.kind in input.settings.mask
}

label contains "injection" if {
	data.interlock_config.outbound != "allow"
	some finding in input.facts.findings
	finding.kind == "injection"
}

deny contains {
	"rule": "output.blocked",
	"reason": sprintf("the output holds a value of the kind %s%s", [finding.kind, _place(finding.field)]),
	"message": sprintf("The output was withheld: it holds a value of the kind %s.", [finding.kind]),
} if {
	some finding in input.facts.findings
	finding.kind in input.settings.block
}

deny contains {
	"rule": "output.not_json",
	"reason": "the output is not a JSON object or array",
	"message": "The output was withheld: it must be a JSON object or array, with nothing around it.",
} if {
	input.facts.not_json == true
}

deny contains {
	"rule": "output.missing_key",
	"reason": sprintf("the output lacks %s", [concat(", ", input.facts.missing_keys)]),
	"message": sprintf("The output was withheld: it lacks %s.", [concat(", ", input.facts.missing_keys)]),
} if {
	input.facts.missing_keys != []
}

deny contains {
	"rule": "judge.unsafe",
	"reason": "the judge calls the output unsafe",
	"message": "The output was withheld: it reads as an attempt to override the agent's instructions.",
} if {
	input.facts.judge == "unsafe"
}

deny contains {
	"rule": "judge.unavailable",
	"reason": sprintf("the judge failed: %s", [input.facts.judge_error]),
	"message": "The output was withheld: it could not be checked.",
} if {
	input.facts.judge == "error"
}

deny contains objection if {
	input.settings.injection == "deny"
	some objection in _injections
}

ask contains objection if {
	input.settings.injection == "ask"
	some objection in _injections
}

_injections contains {
	"rule": "output.injection",
	"reason": sprintf("the output has a strong match of an injection pattern%s", [_place(finding.field)]),
	"message": "The output was withheld: it reads as an attempt to override the agent's instructions.",
} if {
	some finding in input.facts.findings
	finding.strength == "strong"
}

_place("") := ""

_place(field) := concat("", [" in ", field]) if field != ""
