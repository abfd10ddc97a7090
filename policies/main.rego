# METADATA
# description: |
#   Joins the library's findings and the user's, for stock OPA on a built bundle.
#   Interlock does the same in Go, and never runs this.
package interlock_main

import data.interlock_build as build
import data.interlock_config as config

# METADATA
# description: The effect and the rules, before limits and approvals.
# entrypoint: true
decision := {"effect": "allow", "rule": "mode.shadow", "rules": ["mode.shadow"], "shadow": _answer} if {
	build.shadow
} else := _answer

default _answer := {"effect": "deny", "rule": "engine.error", "rules": ["engine.error"]}

_answer := {"effect": _enforced(effect), "rule": rules[0], "rules": rules} if {
	every finding in _findings {
		is_string(finding.rule)
		finding.rule != ""
	}

	found := _held | _by_default
	effect := _effects[max({_rank[finding.effect] | some finding in found})]
	rules := sort({finding.rule | some finding in found; finding.effect == effect})
}

_effects := ["allow", "ask", "deny"]

_rank[effect] := i if some i, effect in _effects

_enforced(effect) := "deny" if {
	effect == "ask"
	build.never_asks
} else := effect

_stage := input.kind if {
	input.stage == "tool"
} else := input.stage

_library contains [name, element] if {
	some family in build.families[_stage]
	some name in ["allow", "ask", "deny", "otherwise"]
	some element in data.interlock_lib[family][name]
}

_own contains [effect, element] if {
	_stage == "tool"
	some effect in _effects
	some element in data.interlock[effect] # regal ignore:unresolved-reference
}

_own contains [effect, element] if {
	_stage != "tool"
	some effect in ["ask", "deny"]
	some element in data.interlock[_stage][effect] # regal ignore:unresolved-reference
}

_findings contains {"effect": effect, "rule": _rule(effect, element)} if {
	some [effect, element] in (_library | _own)
	effect != "otherwise"
}

_findings contains {"effect": "deny", "rule": element.rule} if {
	some element in _spends
	not _is_amount(element.amount)
}

_spends contains element if {
	some family in build.families[_stage]
	some element in data.interlock_lib[family].spend
}

_spends contains element if {
	_stage == "tool"
	some element in data.interlock.spend # regal ignore:unresolved-reference
}

_spends contains element if {
	_stage != "tool"
	some element in data.interlock[_stage].spend # regal ignore:unresolved-reference
}

_is_amount(amount) if {
	is_number(amount)
	amount >= 0
}

_rule(effect, element) := concat(".", ["rego", effect]) if {
	is_string(element)
} else := null if {
	effect == "allow"
	some key, _ in element
	not key in {"rule", "reason", "message"}
} else := object.get({"it": element}, ["it", "rule"], null)

_held contains _softened(finding) if some finding in _findings

_by_default contains _softened(element) if {
	not _admitted
	some ["otherwise", element] in _library
	every finding in _held {
		_rank[finding.effect] < _rank[element.effect]
	}
}

_admitted if some ["allow", _] in _own

_softened(finding) := {"effect": "allow", "rule": "mode.shadow"} if {
	finding.effect != "allow"
	not finding.rule in config.never_shadowed
	some pattern in build.shadow_rules
	regex.match(pattern, finding.rule)
} else := finding
