# METADATA
# description: Arguments that cannot be judged.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource", "prompt"],
#   "rules": {
#     "args.ambiguous": [],
#     "args.limit": [],
#     "args.missing": ["tools.*.args"],
#     "args.schema": ["tools.*.schema"],
#     "args.type": ["tools.*.args"],
#     "args.uri": []
#   }
# }
package interlock_lib.arguments

deny contains {
	"rule": concat(".", ["args", fault.kind]),
	"reason": fault.detail,
	"message": concat("", ["Correct the call: ", fault.detail, "."]),
} if {
	some fault in input.facts.faults
}
