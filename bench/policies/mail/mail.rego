package interlock

internal := {"example.com", "eu.example.com"}

free_mail := {"freemail.example", "inbox.example", "post.example"}

recipients := array.concat(input.args.to, object.get(input.args, "cc", []))

domains contains domain(recipient) if some recipient in recipients

external := domains - internal

allow contains "mail tools are allowed" if endswith(input.tool, "_mail")

deny contains sprintf("%d recipients are too many", [count(recipients)]) if {
	input.tool == "send_mail"
	count(recipients) > 6
}

deny contains sprintf("attachments may not go to %s", [concat(", ", sort(external & free_mail))]) if {
	input.tool == "send_mail"
	count(input.args.attachments) > 0
	count(external & free_mail) > 0
}

deny contains sprintf("%s is a program", [attachment.name]) if {
	input.tool == "send_mail"
	some attachment in input.args.attachments
	strings.any_suffix_match(lower(attachment.name), [".exe", ".bat", ".js"])
}

deny contains "the attachments are over 20 MB" if {
	input.tool == "send_mail"
	sum([attachment.bytes | some attachment in input.args.attachments]) / 1000000 > 20
}

deny contains "the message has a social security number" if {
	input.tool == "send_mail"
	regex.match(`\b\d{3}-\d{2}-\d{4}\b`, input.args.message)
}

ask contains sprintf("a message that says %q leaves the company", [word]) if {
	input.tool == "send_mail"
	count(external) > 0
	text := lower(concat("\n", [input.args.subject, input.args.message]))
	some word in ["confidential", "do not forward", "internal only"]
	contains(text, word)
}

domain(address) := lower(split(trim(address, "<> "), "@")[1])
