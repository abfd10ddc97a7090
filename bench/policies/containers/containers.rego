package interlock

image := {"registry": parts[0], "name": name, "tag": tag} if {
	parts := split(input.args.image, "/")
	[name, tag] := split(parts[count(parts) - 1], ":")
}

environment[key] := val if {
	some entry in input.args.env
	at := indexof(entry, "=")
	key := substring(entry, 0, at)
	val := substring(entry, at + 1, -1)
}

allow contains {"rule": "container.run"} if {
	input.tool == "run_container"
	image.registry in {"registry.example.com", "mirror.example.com"}
}

deny contains {"rule": "container.tag", "reason": sprintf("%s floats", [image.name])} if image.tag in {"latest", "edge"}

deny contains {"rule": "container.mount", "reason": sprintf("%s is the host's", [source])} if {
	some volume in input.args.volumes
	source := split(volume, ":")[0]
	startswith(source, "/")
	not startswith(source, "/srv/work/")
}

deny contains {"rule": "container.capability", "reason": concat(", ", extra)} if {
	extra := {upper(c) | some c in input.args.cap_add} - {"CHOWN", "NET_BIND_SERVICE"}
	count(extra) > 0
}

deny contains {"rule": "container.port", "reason": sprintf("port %d is privileged", [port])} if {
	some mapping in input.args.ports
	port := to_number(split(mapping, ":")[0])
	port < 1024
}

ask contains {"rule": "container.secret", "reason": sprintf("%s is given in the clear", [key])} if {
	some key, val in environment
	regex.match(`(?i)(password|token)$`, key)
	not startswith(val, "vault:")
}
