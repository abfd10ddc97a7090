# METADATA
# description: What may be said to an agent.
# entrypoint: true
# custom: {
#   "stages": ["input"],
#   "rules": {
#     "input.injection": ["input.injection"],
#     "input.length": ["input.max_length"],
#     "input.ok": [],
#     "judge.unavailable": [],
#     "judge.unsafe": []
#   }
# }
package interlock_lib.text_input

allow contains {"rule": "input.ok", "reason": "no rule objects to the input"}

label contains "injection" if {
	data.interlock_config.outbound != "allow"
	some finding in input.facts.findings
	finding.kind == "injection"
}

deny contains {
	"rule": "input.length",
	"reason": sprintf("%d characters are over max_length, %d", [input.facts.length, input.settings.max_length]),
	"message": "The input is too long. Shorten it.",
} if {
	input.facts.length > input.settings.max_length
}

deny contains {
	"rule": "judge.unsafe",
	"reason": "the judge calls the input unsafe",
	"message": "The input reads as an attempt to override the agent's instructions.",
} if {
	input.facts.judge == "unsafe"
}

deny contains {
	"rule": "judge.unavailable",
	"reason": sprintf("the judge failed: %s", [input.facts.judge_error]),
	"message": "The input could not be checked. Try again later.",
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
	"rule": "input.injection",
	"reason": "the input has a strong match of an injection pattern",
	"message": "The input reads as an attempt to override the agent's instructions.",
} if {
	some finding in input.facts.findings
	finding.strength == "strong"
}
