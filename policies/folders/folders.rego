# METADATA
# description: |
#   Tests of paths against a list of folders. A list holds its plain entries as
#   prefixes, and its globs as one regular expression. Both match keys, which end
#   in a slash, so that only whole components compare equal.
# custom: {"stages": []}
package interlock_lib.folders

# METADATA
# description: The key is at or below an entry of the list.
# scope: document
cover(list, key) if strings.any_prefix_match(key, list.prefixes)

cover(list, key) if {
	regex.match(list.pattern, key)
	not _spared(list, key)
}

# METADATA
# description: Using the path touches something at or below an entry of the list.
# scope: document
reached(list, path) if {
	some key in path.keys
	cover(list, key)
}

reached(list, path) if {
	path.subtree
	strings.any_prefix_match(list.prefixes, path.key)
}

# Only the built-in list of secret files has exceptions. They lift no other entry.
_spared(list, key) if {
	_no_secret(list, key)
	not _matches_other(list.secrets, key)
}

# A template is none, though a folder above it or a file inside it may be one.
_no_secret(list, key) if {
	rest := regex.replace(key, list.secrets.templates, "/_/")
	not regex.match(list.pattern, rest)
}

_no_secret(list, key) if strings.any_prefix_match(key, list.secrets.except.prefixes)

_no_secret(list, key) if regex.match(list.secrets.except.pattern, key)

_matches_other(secrets, key) if regex.match(secrets.others, key)
