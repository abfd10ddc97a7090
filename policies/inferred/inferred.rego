# METADATA
# description: |
#   Arguments that have no role, but seem to be paths or commands. That is a guess,
#   so they meet only the files that no tool may touch or change.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"facts.inferred": null}
# }
package interlock_lib.inferred

import data.interlock_config as config
import data.interlock_lib.folders

deny contains {
	"rule": "path.forbidden",
	"reason": _reason(path, "is in forbidden_dirs, or holds something that is"),
	"message": "The path is off limits, or holds something that is.",
} if {
	some path in input.facts.inferred.paths
	folders.reached(config.forbidden, path)
}

deny contains {
	"rule": "path.protected",
	"reason": _reason(path, "is, or holds, the guard's own state or credentials"),
	"message": "Tools cannot reach the guard's own files.",
} if {
	some path in input.facts.inferred.paths
	folders.reached(config.private, path)
}

deny contains {
	"rule": "path.protected",
	"reason": _reason(path, "holds the guard's own state or credentials"),
	"message": "Tools cannot reach the guard's own files.",
} if {
	some path in input.facts.inferred.paths
	path.reveals
	strings.any_prefix_match(config.private.prefixes, path.key)
}

deny contains objection if {
	some path in input.facts.inferred.paths
	path.role in {"write", "edit", "delete"}
	some objection in _changes(path)
}

ask contains objection if {
	some path in input.facts.inferred.paths
	path.role == "mention"
	some objection in _changes(path)
}

ask contains {
	"rule": "path.unresolved",
	"reason": sprintf("%s, in the argument %s, cannot be resolved: %s", [path.path, path.arg, path.error]),
	"message": "The path cannot be resolved.",
} if {
	some path in input.facts.inferred.paths
}

ask contains {
	"rule": "path.reveals",
	"reason": _reason(path, "holds something in forbidden_dirs"),
	"message": "The folder holds something that is off limits. Name a narrower one.",
} if {
	some path in input.facts.inferred.paths
	path.reveals
}

ask contains {
	"rule": "path.subtree",
	"reason": _reason(path, "holds more than could be checked"),
	"message": "The folder is too large to check, or cannot be read.",
} if {
	some path in input.facts.inferred.paths
	path.incomplete
}

_changes(path) := {{
	"rule": concat(".", ["path", name]),
	"reason": _reason(path, "may not be changed"),
	"message": "The call names a path that it must not change.",
} |
	some name, list in {"read_only": config.read_only, "protected": config.protected}
	folders.reached(list, path)
}

_reason(path, problem) := sprintf(
	"%s %s (the argument %s has no role, and seems to name it: if it does not, give it the role none)",
	[path.real, problem, path.arg],
)
