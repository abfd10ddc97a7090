# METADATA
# description: What refunds.rego needs to know of each order that the agent has looked up.
# entrypoint: true
package interlock.output

remember contains {
	"name": "order",
	"key": sprintf("%v", [input.args.id]),
	"value": object.filter(input.facts.data, {"status", "total"}),
	"for": "15min",
} if {
	input.tool == "get_order"
}

# A refund that has failed may be tried again.
forget contains {"name": "refunded", "key": input.args.order} if {
	input.tool == "refund"
	input.facts.outcome == "error"
}
