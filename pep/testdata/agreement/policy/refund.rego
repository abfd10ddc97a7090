package interlock

deny contains {"rule": "refund.closed", "reason": "that order is closed"} if input.args.order == 1234567890123456789
