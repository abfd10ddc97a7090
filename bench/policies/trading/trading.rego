package interlock

instrument := data.instruments[upper(input.args.symbol)]

notional := input.args.quantity * input.args.limit_price

signed := input.args.quantity if input.args.side == "buy"

signed := 0 - input.args.quantity if input.args.side == "sell"

held := sum([lot.quantity | some lot in input.context.lots; lot.symbol == upper(input.args.symbol)])

allow contains {"rule": "desk.trader"} if {
	some role in input.principal.roles
	startswith(role, "trader:")
	trim_prefix(role, "trader:") == instrument.desk
}

deny contains {"rule": "order.halted", "reason": sprintf("%s is halted", [input.args.symbol])} if instrument.halted

deny contains {"rule": "order.lot", "reason": sprintf("trade in lots of %d", [instrument.lot])} if {
	input.args.quantity % instrument.lot != 0
}

deny contains {"rule": "order.band", "reason": sprintf("%.1f%% from the last price", [away])} if {
	away := (abs(input.args.limit_price - instrument.last) / instrument.last) * 100
	away > 8
}

deny contains {"rule": "order.short", "reason": sprintf("only %d are held", [held])} if {
	not instrument.shortable
	held + signed < 0
}

ask contains {"rule": "order.notional", "reason": $"the order is worth {floor(notional)}"} if notional > 40000
