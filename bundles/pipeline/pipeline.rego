# METADATA
# description: Which agent may hand a task to which.
# entrypoint: true
package interlock

# By the caller's ID.
_delegates := {
	"planner": {"researcher", "reporter"},
	"researcher": {"reporter"},
}

deny contains {
	"rule": "pipeline.delegate",
	"reason": "the caller may not hand a task to that agent",
	"message": "You cannot hand a task to that agent.",
} if {
	input.tool == "delegate"
	not _may_delegate
}

_may_delegate if input.args.to in _delegates[input.principal.id]
