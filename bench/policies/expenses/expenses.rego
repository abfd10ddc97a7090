package interlock

caps := {"hotel": 220, "meal": 60.5, "taxi": 85, "train": 400}

days contains line.date if some line in input.args.lines

by_day[day] := sum([line.amount | some line in input.args.lines; line.date == day]) if some day in days

allow contains "an employee files for themselves" if input.args.employee == input.principal.id

allow contains "a manager files for a report" if input.args.employee in input.principal.claims.reports

deny contains sprintf("line %d: %s is no category", [i + 1, line.category]) if {
	some i, line in input.args.lines
	not line.category in object.keys(caps)
}

deny contains sprintf("line %d: a %s costs at most %v", [i + 1, line.category, caps[line.category]]) if {
	some i, line in input.args.lines
	line.amount > caps[line.category]
}

deny contains sprintf("lines %d and %d have one receipt", [i + 1, j + 1]) if {
	some i, first in input.args.lines
	some j, second in input.args.lines
	i < j
	first.receipt == second.receipt
}

deny contains sprintf("%s is too long ago", [day]) if {
	some day in days
	[years, months, _, _, _, _] := time.diff(midnight(day), midnight(input.context.today))
	(years * 12) + months >= 3
}

ask contains sprintf("%v on %s", [total, day]) if {
	some day, total in by_day
	total > 130
}

midnight(day) := time.parse_rfc3339_ns(concat("", [day, "T00:00:00Z"]))
