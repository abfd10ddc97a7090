package interlock

deny contains {"rule": "refund.limit", "reason": "refunds over 500 need finance"} if {
	input.tool == "refund"
	input.args.amount > 500
	not "finance" in input.principal.roles
}

ask contains {"rule": "refund.review", "reason": "a person reviews refunds over 200"} if {
	input.tool == "refund"
	input.args.amount > 200
}
