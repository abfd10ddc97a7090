package interlock

order := input.state.memory.order[input.args.order]

refunded := object.get(input.state.memory, ["refunded", input.args.order], 0)

allow contains {"rule": "shop.tools"} if input.tool in {"cancel_order", "create_order", "get_order", "refund"}

remember contains {"name": "order", "key": input.args.order, "value": stored} if {
	input.tool == "create_order"
	stored := object.filter(input.args, ["customer", "total"])
}

remember contains {"name": "refunded", "key": input.args.order, "value": amount, "for": "30d"} if {
	input.tool == "refund"
	amount := refunded + input.args.amount
}

forget contains {"name": "refunded", "key": input.args.order} if input.tool == "cancel_order"

deny contains {"rule": "order.unseen", "reason": sprintf("%s is not an order of this session", [input.args.order])} if {
	input.tool in {"cancel_order", "refund"}
	not order
}

deny contains {"rule": "refund.customer"} if {
	input.tool == "refund"
	order.customer != input.args.customer
}

deny contains {"rule": "refund.over", "reason": sprintf("only %.2f is left", [order.total - refunded])} if {
	input.tool == "refund"
	refunded + input.args.amount > order.total
}

spend contains budget if {
	input.tool == "refund"
	budget := {
		"rule": "refund.daily", "key": input.args.customer,
		"amount": input.args.amount, "limit": 100000, "per": "day",
	}
}
