package interlock

rates := {"EUR": 1.08, "GBP": 1.27, "JPY": 0.0067, "USD": 1}

restricted := {"alcohol", "gift_card", "tobacco"}

subtotal := sum([cost |
	some item in input.args.items
	cost := item.price * item.quantity
])

total := (subtotal * (1 - object.get(input.args, "discount", 0))) * rates[input.args.currency]

categories contains item.category if some item in input.args.items

allow contains {"rule": "payments.known"} if input.tool in {"get_balance", "place_order", "transfer"}

deny contains {"rule": "order.currency", "reason": sprintf("%s is not accepted", [input.args.currency])} if {
	input.tool == "place_order"
	not rates[input.args.currency]
}

deny contains {"rule": "order.limit", "reason": sprintf("%.2f USD is over the limit of %v", [total, limit])} if {
	input.tool == "place_order"
	limit := object.get(input.principal.claims, "order_limit", 1500)
	total > limit
}

ask contains {"rule": "order.restricted", "reason": sprintf("the order has %v", [found])} if {
	input.tool == "place_order"
	found := categories & restricted
	count(found) > 0
}

deny contains {"rule": "transfer.iban", "reason": "that is no IBAN"} if {
	input.tool == "transfer"
	not regex.match(`^[A-Z]{2}\d{2}[A-Z0-9]{11,30}$`, replace(input.args.iban, " ", ""))
}

ask contains {"rule": "transfer.large", "reason": sprintf("%v with a fee of %v", [input.args.amount, fee])} if {
	input.tool == "transfer"
	fee := round(input.args.amount * 1.5) / 100
	input.args.amount + fee > 2500
}
