# METADATA
# description: |
#   Masks from the output gate must not be saved over the values that they hide.
#   These rule IDs sort after path.*, so an agent that may not touch a file is told
#   that, and nothing of what is in it.
# entrypoint: true
# custom: {
#   "stages": ["tool"],
#   "skip_if": {"facts.masks": null},
#   "rules": {
#     "write.mask": [],
#     "write.mask_unverified": []
#   }
# }
package interlock_lib.masks

deny contains {
	"rule": "write.mask",
	"reason": sprintf("the content holds a placeholder for a real %s in %s", [mask.kind, mask.path]),
	"message": concat(" ", [
		"The content holds a placeholder: a masked value that would replace the real one in the file.",
		"Edit only the lines that must change, and leave the masked ones out.",
	]),
} if {
	some mask in input.facts.masks
	mask.certain == true
}

ask contains {
	"rule": "write.mask_unverified",
	"reason": sprintf("the call holds a placeholder for a %s, and what it would replace cannot be read", [mask.kind]),
	"message": "The call holds a placeholder: a masked value that could replace the real one.",
} if {
	some mask in input.facts.masks
	mask.certain == false
}
