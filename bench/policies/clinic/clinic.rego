package interlock

levels := {"public": 0, "routine": 1, "restricted": 2, "sealed": 3}

claims := input.principal.claims

patient := data.patients[input.args.patient]

default treats := false

treats if claims.ward == patient.ward

treats if input.principal.id in patient.care_team

emergency if input.context.purpose == "emergency"

allow contains {"rule": "record.care"} if {
	input.tool in {"add_note", "read_record"}
	treats
}

allow contains {"rule": "record.prescriber"} if {
	input.tool == "prescribe"
	treats
	"doctor" in input.principal.roles
}

allow contains {"rule": "record.emergency"} if emergency

ask contains {"rule": "record.outside", "reason": "access from outside the care team"} if {
	not treats
	emergency
}

deny contains {"rule": "record.stranger"} if {
	not treats
	not emergency
}

deny contains {"rule": "record.clearance", "reason": sprintf("%s is %s", [section, level])} if {
	input.tool == "read_record"
	some section in input.args.sections
	level := object.get(data.sections, section, "routine")
	levels[level] > claims.clearance
}

deny contains {"rule": "dose.allergy", "reason": sprintf("allergic to %s", [class])} if {
	input.tool == "prescribe"
	some class in data.drugs[input.args.drug].classes
	class in patient.allergies
}

deny contains {"rule": "dose.daily", "reason": sprintf("%.1f mg a kg is too much", [daily])} if {
	input.tool == "prescribe"
	daily := (input.args.mg * input.args.times_a_day) / patient.kg
	daily > data.drugs[input.args.drug].max_mg_per_kg
}
