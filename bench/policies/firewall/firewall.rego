package interlock

offices := ["192.0.2.0/24", "198.51.100.0/25", "2001:db8:10::/48"]

private := ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]

admin_ports := {22, 3306, 3389, 5432}

at := time.parse_rfc3339_ns(input.context.requested_at)

allow contains {"rule": "firewall.office"} if {
	some network in offices
	net.cidr_contains(network, input.context.client_ip)
}

deny contains {"rule": "firewall.cidr", "reason": sprintf("%v is no network", [input.args.network])} if {
	input.tool == "open_ports"
	not net.cidr_is_valid(input.args.network)
}

deny contains {"rule": "firewall.admin", "reason": sprintf("port %d would be public", [port])} if {
	input.tool == "open_ports"
	net.cidr_is_valid(input.args.network)
	not is_private(input.args.network)
	some port in numbers.range(input.args.first, input.args.last)
	port in admin_ports
}

deny contains {"rule": "firewall.lifetime", "reason": "a rule lasts a day at most"} if {
	input.tool == "open_ports"
	time.parse_duration_ns(input.args.lifetime) > time.parse_duration_ns("24h")
}

deny contains {"rule": "firewall.vault", "reason": "the network overlaps the vault's"} if {
	input.tool == "add_route"
	net.cidr_intersects("10.99.0.0/16", input.args.network)
}

ask contains {"rule": "firewall.weekend", "reason": sprintf("it is %s", [day])} if {
	input.tool != "list_rules"
	day := time.weekday(at)
	day in {"Saturday", "Sunday"}
}

ask contains {"rule": "firewall.night", "reason": sprintf("it is %02d:%02d in Berlin", [hour, minute])} if {
	input.tool != "list_rules"
	[hour, minute, _] := time.clock([at, "Europe/Berlin"])
	hour < 6
}

is_private(network) if net.cidr_contains(private[_], network)
