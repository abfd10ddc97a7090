# METADATA
# description: How a call is matched with the prerequisite that came before it.
# custom: {"stages": []}
package interlock_lib.matches

# METADATA
# description: |
#   The arguments at some paths, under the prerequisite's names for them. It is undefined if the
#   call lacks one. A server may take 7 for "7", and so does this.
key(names, paths) := json.marshal(pairs) if {
	pairs := [[concat(".", names[i]), sprintf("%v", [found])] |
		some i, path in paths
		found := object.get(input.args, path, null)
		found != null
	]
	count(pairs) == count(paths)
}
