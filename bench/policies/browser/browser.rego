package interlock

address := regex.find_all_string_submatch_n(`^(\w+)://([^/?]+)([^?]*)\??(.*)$`, input.args.page, 1)[0]

site := lower(address[2])

query := urlquery.decode_object(address[4])

within(name, domain) if name == domain

within(name, domain) if endswith(name, concat("", [".", domain]))

allow contains {"rule": "page.known"} if {
	address[1] == "https"
	some domain in ["example.com", "example.org", "docs.example.net"]
	within(site, domain)
}

deny contains {"rule": "page.admin", "reason": sprintf("%s is for people", [address[3]])} if {
	some pattern in ["/admin/**", "/*/settings", "/billing/**"]
	glob.match(pattern, ["/"], address[3])
}

deny contains {"rule": "page.query", "reason": sprintf("%s may carry data out", [name])} if {
	some name, values in query
	some text in values
	count(text) > 40
}

deny contains {"rule": "action.password", "reason": sprintf("step %d types a password", [i])} if {
	some i, action in input.args.actions
	action.kind == "type"
	contains(lower(action.selector), "password")
}

ask contains {"rule": "action.commits", "reason": sprintf("it clicks %q", [action.label])} if {
	some action in input.args.actions
	action.kind == "click"
	strings.any_prefix_match(lower(trim_space(action.label)), {"buy", "delete", "send"})
}
