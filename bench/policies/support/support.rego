package interlock

ticket := data.tickets[format_int(input.args.ticket, 10)]

transitions := {
	"new": {"open", "spam"},
	"open": {"pending", "solved"},
	"pending": {"open", "solved"},
	"solved": {"open"},
}

promises := [`(?i)\bguarantee[ds]?\b`, `(?i)\bfull refund\b`, `(?i)within \d+ (hours|days)`]

allow contains {"rule": "ticket.queue"} if ticket.queue in input.principal.claims.queues

deny contains {"rule": "ticket.status", "reason": sprintf("from %s to %s", [ticket.status, input.args.status])} if {
	input.tool == "set_status"
	not input.args.status in transitions[ticket.status]
}

deny contains {"rule": "reply.link", "reason": sprintf("%s is not ours", [host])} if {
	input.tool == "reply"
	some word in split(input.args.answer, " ")
	startswith(word, "https://")
	host := split(word, "/")[2]
	not glob.match("*.example.com", [], host)
}

deny contains {"rule": "reply.length"} if {
	input.tool == "reply"
	count(input.args.answer) > 400
}

ask contains {"rule": "reply.promise", "reason": "the reply makes a promise"} if {
	input.tool == "reply"
	some promise in promises
	regex.match(promise, input.args.answer)
}

deny contains {"rule": "tags.form", "reason": "tags are in lower case, with no spaces"} if {
	input.tool == "set_tags"
	not well_formed(input.args.tags)
}

ask contains {"rule": "tags.dropped", "reason": concat(", ", dropped)} if {
	input.tool == "set_tags"
	dropped := {tag | some tag in ticket.tags; not tag in input.args.tags} & {"legal", "vip"}
	count(dropped) > 0
}

well_formed(tags) if {
	every tag in tags {
		tag == lower(tag)
		not contains(tag, " ")
	}
}
