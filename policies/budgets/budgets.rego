# METADATA
# description: How much of an argument, or how many calls, a tool may spend.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"settings.budgets": null},
#   "rules": {"tool.budget": ["tools.*.budget"]}
# }
package interlock_lib.budgets

spend contains object.union(budget.terms, {
	"rule": "tool.budget",
	"key": array.flatten([[_name(budget)], _owner(budget.scope), _values(budget)]),
	"amount": _amount(budget.arg),
	"reason": _reason(budget.arg),
}) if {
	some budget in input.settings.budgets
}

deny contains {
	"rule": "tool.budget",
	"reason": sprintf("the budget is counted by %s, which is no string or number here", [concat(".", path)]),
	"message": sprintf("The call needs %s, as a string or a number.", [concat(".", path)]),
} if {
	some budget in input.settings.budgets
	some path in budget.by
	not type_name(object.get(input.args, path, null)) in {"string", "number"}
}

_name(budget) := budget.name

_name(budget) := concat(" by ", array.concat([summed], [concat(".", path) | some path in budget.by])) if {
	not budget.name
	summed := concat(".", array.concat([input.tool], budget.arg))
}

_values(budget) := [object.get(input.args, path, null) | some path in budget.by]

# This also keeps equal amounts of two arguments from being one element.
_reason([]) := "the budget for calls"

_reason(path) := concat(" ", ["the budget for", concat(".", path)]) if path != []

_amount([]) := 1

_amount(path) := object.get(input.args, path, null) if path != []

_owner("global") := []

_owner("caller") := [concat(" ", ["caller", _caller])]

_owner("session") := [concat(" ", ["caller", _caller]), concat(" ", ["session", _session])]

_caller := object.get(input.principal, "id", "")

default _session := ""

_session := input.session
