package peers.roles

permissions := {
	"analyst": {"lookup_order", "export_report"},
	"finance": {"lookup_order", "refund", "export_report"},
	"support": {"lookup_order", "refund", "send_email"},
}

default rule := "tool.default"

rule := "export.size" if {
	input.tool == "export_report"
	input.args.rows > 10000
} else := "refund.limit" if {
	input.tool == "refund"
	input.args.amount > 500
	not "finance" in input.principal.roles
} else := "mail.external" if {
	input.tool == "send_email"
	not endswith(input.args.to, "@example.com")
} else := "role.permits" if {
	some role in input.principal.roles
	input.tool in permissions[role]
}
