# METADATA
# description: A search of a folder must not show what is inside a forbidden one below it.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"roles.search": null, "roles.glob": null, "roles.shell": null},
#   "rules": {"path.reveals": ["forbidden_dirs"]}
# }
package interlock_lib.search

obligation contains {"type": "exclude_forbidden"} if {
	_searches
	input.facts.paths[_].excludable
}

deny contains objection if {
	"search" in input.settings.arg_roles
	some objection in _reveals
}

ask contains objection if {
	"shell" in input.settings.arg_roles
	some objection in _reveals
}

ask contains objection if {
	"glob" in input.settings.arg_roles
	some objection in _reveals
}

_searches if "search" in input.settings.arg_roles

_searches if "shell" in input.settings.arg_roles

_reveals contains {
	"rule": "path.reveals",
	"reason": sprintf("%s holds something in forbidden_dirs, which the tool cannot be told to leave out", [path.real]),
	"message": "The folder holds something that is off limits. Search a narrower one.",
} if {
	some path in input.facts.paths
	path.reveals
	not path.excludable
}
