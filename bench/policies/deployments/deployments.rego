package interlock

registries := ["registry.example.com/", "mirror.example.com/library/"]

service := data.services[input.args.service]

tag := parts[count(parts) - 1] if parts := split(input.args.image, ":")

version := trim_prefix(tag, "v")

default production := false

production if input.args.environment in {"prod", "prod-eu"}

max_replicas := 40 if {
	production
} else := 10 if {
	input.args.environment == "staging"
} else := 3

allow contains {"rule": "deploy.team"} if {
	some team in input.principal.claims.groups
	lower(team) == service.team
}

allow contains {"rule": "deploy.read"} if input.tool == "get_status"

deny contains {"rule": "image.registry", "reason": sprintf("%q is from an unknown registry", [input.args.image])} if {
	input.tool == "deploy"
	not trusted(input.args.image)
}

deny contains {"rule": "image.tag", "reason": sprintf("the tag %s is no version", [tag])} if {
	input.tool == "deploy"
	production
	not semver.is_valid(version)
}

ask contains {"rule": "deploy.downgrade", "reason": concat(" ", [version, "is older than", service.version])} if {
	input.tool == "deploy"
	semver.is_valid(version)
	semver.compare(version, service.version) < 0
}

deny contains {"rule": "deploy.replicas", "reason": sprintf("at most %d replicas", [max_replicas])} if {
	input.tool in {"deploy", "scale"}
	to_number(input.args.replicas) > max_replicas
}

deny contains {"rule": "deploy.ticket", "reason": "production needs a change ticket"} if {
	input.tool != "get_status"
	production
	not regex.match(`^CHG-\d{4,}$`, object.get(input.context, "ticket", ""))
}

deny contains {"rule": "deploy.secret", "reason": sprintf("%s looks like a secret", [name])} if {
	input.tool == "deploy"
	some name, setting in input.args.variables
	regex.match(`(?i)(password|secret|token)`, name)
	not startswith(setting, "vault:")
}

trusted(image) if {
	some registry in registries
	startswith(image, registry)
}
