# METADATA
# description: Arguments that cannot be judged.
# entrypoint: true
package interlock_lib.arguments

deny contains {
	"rule": concat(".", ["args", fault.kind]),
	"reason": fault.detail,
	"message": concat("", ["Correct the call: ", fault.detail, "."]),
} if {
	some fault in input.facts.faults
}
