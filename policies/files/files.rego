# METADATA
# description: Where a tool may read and write, and how much.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource"],
#   "skip_if": {"facts.paths": [], "facts.content_size": 0},
#   "rules": {
#     "file.delete": ["delete"],
#     "file.overwrite": ["overwrite"],
#     "file.size": ["max_file_size"],
#     "path.forbidden": ["forbidden_dirs"],
#     "path.outside": ["allowed_dirs"],
#     "path.protected": [],
#     "path.read_only": ["read_only_dirs"],
#     "path.subtree": [],
#     "path.unresolved": []
#   }
# }
package interlock_lib.files

import data.interlock_config as config
import data.interlock_lib.folders

deny contains {
	"rule": "path.unresolved",
	"reason": sprintf("%s cannot be resolved: %s", [path.path, path.error]),
	"message": "The path cannot be resolved.",
} if {
	some path in input.facts.paths
	path.error
}

deny contains {
	"rule": "path.outside",
	"reason": sprintf("%s is outside allowed_dirs", [path.real]),
	"message": "The path is outside the allowed folders.",
} if {
	some path in input.facts.paths
	key := path.key
	not allowed(key)
	not path.word # the shell family asks
}

deny contains {
	"rule": "path.forbidden",
	"reason": sprintf("%s is in forbidden_dirs, or holds something that is", [path.real]),
	"message": "The path is off limits, or holds something that is.",
} if {
	some path in input.facts.paths
	folders.reached(config.forbidden, path)
}

deny contains {
	"rule": "path.read_only",
	"reason": sprintf("%s is in read_only_dirs, or holds something that is", [path.real]),
	"message": "The path may be read but not changed.",
} if {
	some path in input.facts.paths
	path.role in _changes
	folders.reached(config.read_only, path)
}

deny contains {
	"rule": "path.protected",
	"reason": sprintf("%s is, or holds, the guard's own policy, program or configuration", [path.real]),
	"message": "Tools cannot change the guard's own files.",
} if {
	some path in input.facts.paths
	path.role in _changes
	folders.reached(config.protected, path)
}

# These two are for a policy whose shadow_rules may lift path.forbidden or path.reveals.
deny contains _private if {
	some path in input.facts.paths
	folders.reached(config.private, path)
}

deny contains _private if {
	some path in input.facts.paths
	path.reveals
	not path.excludable
	strings.any_prefix_match(config.private.prefixes, path.key)
}

deny contains {
	"rule": "file.size",
	"reason": sprintf("%d bytes of content is over max_file_size of %d", [input.facts.content_size, config.max_file_size]),
	"message": "The content is too large.",
} if {
	input.facts.content_size > config.max_file_size
	input.facts.content_size > 0 # so that skip_if holds for any limit
}

deny contains objection if {
	config.overwrite == "deny"
	some objection in _overwrites
}

deny contains objection if {
	config.delete == "deny"
	some objection in _deletes
}

ask contains objection if {
	config.overwrite == "ask"
	some objection in _overwrites
}

ask contains objection if {
	config.delete == "ask"
	some objection in _deletes
}

ask contains {
	"rule": "path.subtree",
	"reason": sprintf("not everything below %s could be checked", [path.real]),
	"message": "The folder is too large to check, or cannot be read.",
} if {
	some path in input.facts.paths
	path.incomplete
	_globs_apply(path)
}

_private := {
	"rule": "path.protected",
	"reason": "the path is, or holds, the guard's own state or credentials",
	"message": "Tools cannot reach the guard's own files.",
}

_changes := {"write", "edit", "delete"}

# Plain entries need no walk. Some protected files are always given by globs.
_globs_apply(path) if path.role in _changes

_globs_apply(path) if path.role == "search"

_globs_apply(_) if config.forbidden.pattern

# METADATA
# description: The key is in an allowed folder.
# scope: document
allowed(key) if folders.cover(config.allowed, key)

allowed(key) if {
	config.allow_cwd
	startswith(key, input.facts.cwd_key)
}

allowed(key) if strings.any_prefix_match(key, input.facts.host_keys)

_overwrites contains {
	"rule": "file.overwrite",
	"reason": sprintf("%s exists and would be replaced", [path.real]),
	"message": "The call would replace an existing file.",
} if {
	some path in input.facts.paths
	path.overwrites
}

_deletes contains {
	"rule": "file.delete",
	"reason": sprintf("%s would be deleted or moved", [path.real]),
	"message": "The call would delete or move a file.",
} if {
	some path in input.facts.paths
	path.role == "delete"
}
