package interlock

user := data.users[input.principal.id]

tenant := data.tenants[input.args.tenant]

grants contains grant if {
	some membership in user.memberships
	membership.tenant == input.args.tenant
	some role in membership.roles
	some grant in data.roles[role]
}

allow contains {"rule": "role.grants"} if input.tool in grants

deny contains {"rule": "user.unknown", "reason": sprintf("%s is not a user", [input.principal.id])} if not user

deny contains {"rule": "user.suspended"} if user.status == "suspended"

deny contains {"rule": "tenant.foreign", "reason": sprintf("%s is not in %s", [user.email, input.args.tenant])} if {
	not input.args.tenant in {membership.tenant | some membership in user.memberships}
}

deny contains {"rule": "tenant.plan", "reason": sprintf("the %s plan lacks %s", [tenant.plan, feature])} if {
	feature := data.features[input.tool]
	not feature in tenant.features
}

deny contains {"rule": "tenant.seats"} if {
	input.tool == "invite_users"
	tenant.seats.used + count(input.args.invitees) > tenant.seats.bought
}

ask contains {"rule": "tenant.region", "reason": "the data would leave its region"} if {
	startswith(input.tool, "export_")
	tenant.region != user.region
}
