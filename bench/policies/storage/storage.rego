package interlock

bucket := data.buckets[input.args.bucket]

rank := {"public": 0, "internal": 1, "confidential": 2}

verbs := {"get_objects": "read", "put_objects": "write", "delete_objects": "write"}

grants contains grant if {
	some grant in bucket.grants
	grant.team in input.principal.claims.teams
	verbs[input.tool] in grant.verbs
}

covered(key) if {
	some grant in grants
	startswith(key, grant.prefix)
}

allow contains {"rule": "objects.granted"} if {
	every item in input.args.objects {
		covered(item.key)
	}
}

deny contains {"rule": "objects.class", "reason": sprintf("%s is %s", [item.key, item.class])} if {
	input.tool == "put_objects"
	some item in input.args.objects
	rank[item.class] > rank[bucket.class]
}

deny contains {"rule": "objects.quota", "reason": sprintf("%d bytes do not fit", [total])} if {
	input.tool == "put_objects"
	total := sum([item.size | some item in input.args.objects])
	total > units.parse_bytes(bucket.quota)
}

ask contains {"rule": "objects.many", "reason": sprintf("it deletes %d objects", [count(input.args.objects)])} if {
	input.tool == "delete_objects"
	count(input.args.objects) > 3
}
