package interlock

jobs := input.args.workflow.jobs

steps contains {"job": name, "step": step} if {
	some name, job in jobs
	some step in job.steps
}

needs[name] := object.get(job, "needs", []) if some name, job in jobs

allow contains {"rule": "workflow.edit"} if input.tool == "save_workflow"

deny contains {"rule": "action.pinned", "reason": sprintf("%s uses %s", [entry.job, entry.step.uses])} if {
	some entry in steps
	[action, version] := split(entry.step.uses, "@")
	not startswith(action, "example/")
	not regex.match(`^[0-9a-f]{40}$`, version)
}

deny contains {"rule": "step.injection", "reason": sprintf("%s runs text from an event", [entry.job])} if {
	some entry in steps
	contains(entry.step.run, "${{ event.")
}

deny contains {"rule": "job.needs", "reason": sprintf("%s needs %s, which is no job", [name, other])} if {
	some name, others in needs
	some other in others
	not jobs[other]
}

deny contains {"rule": "job.untested", "reason": "release does not wait for test"} if {
	jobs.release
	not "test" in graph.reachable(needs, {"release"})
}

deny contains {"rule": "job.memory", "reason": sprintf("%s wants %s", [name, job.memory])} if {
	some name, job in jobs
	units.parse(job.memory) > units.parse("16Gi")
}

ask contains {"rule": "job.writes", "reason": sprintf("%s may write %v", [name, scopes])} if {
	some name, job in jobs
	scopes := sort([scope | some scope, level in job.permissions; level == "write"])
	scopes != []
	name != "release"
}
