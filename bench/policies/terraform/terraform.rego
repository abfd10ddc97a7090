package interlock

weights := {
	"aws_db_instance": {"create": 20, "delete": 100, "update": 10},
	"aws_instance": {"create": 5, "delete": 10, "update": 1},
	"aws_s3_bucket": {"create": 2, "delete": 50, "update": 2},
}

changes := input.args.plan.resource_changes

score := sum([points |
	some type, by_action in weights
	some action, weight in by_action
	points := weight * count(having(type, action))
])

allow contains {"rule": "plan.tool"} if input.tool == "apply_plan"

ask contains {"rule": "plan.score", "reason": sprintf("the plan scores %d", [score])} if score >= 60

deny contains {"rule": "plan.tags", "reason": sprintf("%s lacks the tag %s", [resource.address, tag])} if {
	some resource in changes
	"create" in resource.change.actions
	tags := object.union(object.get(input.args.plan, "default_tags", {}), resource.change.after.tags)
	some tag in ["cost_center", "team"]
	not tags[tag]
}

deny contains {"rule": "plan.public", "reason": sprintf("%s is open at %v", [resource.address, where])} if {
	some resource in changes
	walk(resource.change.after, [where, setting])
	setting in {"0.0.0.0/0", "public-read"}
}

deny contains {"rule": "plan.size", "reason": sprintf("%s is too large", [size])} if {
	some resource in changes
	resource.type == "aws_instance"
	size := resource.change.after.instance_type
	regex.match(`\.(\d+xlarge|metal)$`, size)
}

having(type, action) := [resource |
	some resource in input.args.plan.resource_changes
	resource.type == type
	action in resource.change.actions
]
