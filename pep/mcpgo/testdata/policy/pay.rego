package interlock

deny contains {"rule": "pay.account", "reason": "the account is frozen"} if {
	input.tool == "pay"
	input.args.account == 9007199254740993
}
