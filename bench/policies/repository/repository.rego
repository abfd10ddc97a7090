package interlock

protected := ["main", "release/*", "hotfix/**"]

sensitive := [".github/workflows/*.{yml,yaml}", "**/*.pem", "infra/**", "**/migrations/[0-9]*.sql"]

types := {"chore", "docs", "feat", "fix", "refactor", "test"}

branch := trim_prefix(input.args.ref, "refs/heads/")

subject := split(input.args.summary, "\n")[0]

owner := substring(input.args.repo, 0, indexof(input.args.repo, "/"))

allow contains {"rule": "repo.ours"} if lower(owner) in {"example", "example-labs"}

deny contains {"rule": "branch.protected", "reason": sprintf("%s matches %s", [branch, pattern])} if {
	input.tool in {"delete_ref", "push_changes"}
	some pattern in protected
	glob.match(pattern, ["/"], branch)
}

deny contains {"rule": "commit.subject", "reason": sprintf("%q does not start with a type", [subject])} if {
	input.tool == "push_changes"
	not conventional
}

deny contains {"rule": "commit.length"} if {
	input.tool == "push_changes"
	count(trim_space(subject)) > 60
}

ask contains {"rule": "change.sensitive", "reason": sprintf("it changes %s", [change.name])} if {
	input.tool == "push_changes"
	some change in input.args.changes
	some pattern in sensitive
	glob.match(pattern, ["/"], change.name)
}

ask contains {"rule": "change.large", "reason": sprintf("%d lines in one file", [most])} if {
	input.tool == "push_changes"
	most := max([lines | some change in input.args.changes; lines := change.added + change.removed])
	most > 800
}

deny contains {"rule": "issue.mentions"} if {
	input.tool == "comment"
	count(regex.find_n(`@[a-z][\w-]*`, input.args.remark, -1)) > 3
}

conventional if {
	[[_, kind]] := regex.find_all_string_submatch_n(`^(\w+)(?:\([\w-]+\))?!?: `, subject, 1)
	kind in types
}
