package interlock

band := data.bands[input.args.level]

factor := object.get(data.regions, input.args.region, 1)

yearly := input.args.salary + (input.args.equity / 4)

passed := [interview | some interview in input.args.interviews; interview.score >= 3]

default is_recruiter := false

is_recruiter if "recruiter" in input.principal.roles

allow contains {"rule": "offer.send"} if {
	input.tool == "send_offer"
	is_recruiter
}

deny contains {"rule": "offer.level", "reason": sprintf("%v is no level", [input.args.level])} if not band

deny contains {"rule": "offer.low", "reason": sprintf("the band starts at %v", [round(band.least * factor)])} if {
	input.args.salary < band.least * factor
}

deny contains {"rule": "offer.panel", "reason": sprintf("only %d interviewers agree", [count(agreeing)])} if {
	agreeing := {interview.by | some interview in passed}
	count(agreeing) < band.panel
}

deny contains {"rule": "offer.start", "reason": "it starts on a weekend"} if {
	time.weekday(time.parse_ns("2006-01-02", input.args.start)) in {"Saturday", "Sunday"}
}

ask contains {"rule": "offer.high", "reason": sprintf("%d%% over the band", [over])} if {
	over := floor((100 * yearly) / (band.most * factor)) - 100
	over > 5
}
