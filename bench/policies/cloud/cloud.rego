package interlock

groups := graph.reachable(data.parents, input.principal.roles)

action := replace(input.tool, "_", ":")

statements contains statement if {
	some group in groups
	some statement in data.statements[group]
	some pattern in statement.actions
	glob.match(pattern, [":"], action)
	glob.match(statement.resource, null, input.args.arn)
}

document := json.unmarshal(input.args.document) if json.is_valid(input.args.document)

allow contains {"rule": "iam.statement"} if {
	some statement in statements
	statement.effect == "Allow"
}

deny contains {"rule": "iam.explicit", "reason": statement.sid} if {
	some statement in statements
	statement.effect == "Deny"
}

deny contains {"rule": "iam.account", "reason": sprintf("account %s is not ours", [account])} if {
	account := split(input.args.arn, ":")[4]
	not account in {"111122223333", "444455556666"}
}

deny contains {"rule": "iam.document", "reason": "the document is not JSON"} if {
	input.tool == "iam_PutPolicy"
	not document
}

deny contains {"rule": "iam.wildcard", "reason": sprintf("statement %d allows %s", [i, granted])} if {
	input.tool == "iam_PutPolicy"
	some i, statement in document.Statement
	some granted in as_array(statement.Action)
	endswith(granted, "*")
}

as_array(x) := x if is_array(x)

as_array(x) := [x] if not is_array(x)
