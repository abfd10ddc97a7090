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
#     "path.outside": ["allowed_dirs", "readable_dirs"],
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
	not path.word # the shell family asks
	outside(path)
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
	some path in input.facts.paths
	path.role == "delete"
	objection := _delete(path)
}

ask contains objection if {
	config.overwrite == "ask"
	some objection in _overwrites
}

ask contains objection if {
	config.delete == "ask"
	some path in input.facts.paths
	path.role == "delete"
	not _expendable(path)
	objection := _delete(path)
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
# description: The policy leaves to a sandbox what is no known danger.
sandboxed if {
	config.sandboxed_commands == "allow"
	input.sandboxed == true
}

# METADATA
# description: The call runs in such a sandbox, and neither has a known danger nor could hide one.
contained if {
	sandboxed
	not _has_danger
}

_has_danger if input.facts.shell[_].hides

_has_danger if input.facts.shell[_].commands[_].danger

# METADATA
# description: No setting opens the path for this use.
outside(path) if {
	key := path.key
	not allowed(key)
	not _open(path)
}

_open(path) if path.scratch

_open(path) if {
	path.in_line
	sandboxed
}

_open(path) if {
	_only_reads(path)
	folders.cover(config.readable, path.key)
}

_only_reads(path) if {
	path.role in {"read", "list", "search"}
	not path.runs
}

# The folder that a glob starts from.
_only_reads(path) if {
	path.role == "cwd"
	"glob" in input.settings.arg_roles
}

_expendable(path) if {
	path.scratch
	not path.is_dir
}

_expendable(path) if {
	path.in_line
	contained
}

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

_delete(path) := {
	"rule": "file.delete",
	"reason": sprintf("%s, %s, would be deleted or moved", [path.real, _kind(path)]),
	"message": sprintf("The call would delete or move %s.", [_kind(path)]),
}

_kind(path) := "a folder with all that is in it" if {
	path.is_dir
} else := "a file"
