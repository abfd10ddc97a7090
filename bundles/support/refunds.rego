# METADATA
# description: An order is refunded once, after its delivery, and by no more than it cost.
# entrypoint: true
package interlock

deny contains {"rule": "refund.status", "message": "Only a delivered order can be refunded."} if {
	input.tool == "refund"
	_order
	not _is_delivered
}

deny contains {"rule": "refund.total", "message": "A refund cannot be more than the order's total."} if {
	input.tool == "refund"
	_order
	not _is_covered
}

deny contains {"rule": "refund.unseen", "message": "Look the order up first."} if {
	input.tool == "refund"
	not _order
}

deny contains {"rule": "refund.twice", "message": "This order has been refunded."} if {
	input.tool == "refund"
	input.state.memory.refunded[input.args.order]
}

# It is remembered when the call is allowed, so that of two at once only one passes.
remember contains {"name": "refunded", "key": input.args.order, "value": true, "scope": "global", "for": "90d"} if {
	input.tool == "refund"
}

_order := input.state.memory.order[input.args.order]

_is_delivered if _order.status == "delivered"

_is_covered if {
	is_number(_order.total)
	input.args.amount <= _order.total
}
