package interlock

permissions := {
	"analyst": {"lookup_order", "export_report"},
	"finance": {"lookup_order", "refund", "export_report"},
	"support": {"lookup_order", "refund", "send_email"},
}

allow contains {"rule": "role.permits", "reason": "one of the caller's roles has this tool"} if {
	some role in input.principal.roles
	input.tool in permissions[role]
}

deny contains {"rule": "refund.limit", "reason": "refunds over 500 need finance"} if {
	input.tool == "refund"
	input.args.amount > 500
	not "finance" in input.principal.roles
}

deny contains {"rule": "export.size", "reason": "exports are capped at 10,000 rows"} if {
	input.tool == "export_report"
	input.args.rows > 10000
}

ask contains {"rule": "mail.external", "reason": "the mail leaves the company"} if {
	input.tool == "send_email"
	not endswith(input.args.to, "@example.com")
}
