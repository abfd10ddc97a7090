package interlock

minute := 60000000000

start := time.parse_rfc3339_ns(input.args.start)

end := time.parse_rfc3339_ns(input.args.end)

minutes := (end - start) / minute

room := data.rooms[input.args.room]

allow contains {"rule": "calendar.scope"} if "calendar.write" in input.principal.scopes

deny contains {"rule": "event.order", "reason": "it ends before it starts"} if end <= start

deny contains {"rule": "event.length", "reason": $"{minutes} minutes is too long for {input.args.room}"} if {
	minutes > room.max_minutes
}

deny contains {"rule": "event.holiday", "reason": $"{day} is a holiday"} if {
	day := time.format([start, input.args.zone, "2006-01-02"])
	day in data.holidays
}

deny contains {"rule": "event.clash", "reason": $"the room is taken from {booking.start}"} if {
	some booking in room.bookings
	time.parse_rfc3339_ns(booking.start) < end
	time.parse_rfc3339_ns(booking.end) > start
}

deny contains {"rule": "event.seats"} if {
	present := [guest | some guest in input.args.guests; not guest.remote]
	count(present) > room.seats
}

ask contains {"rule": "event.late", "reason": $"it is late for {guest.id}"} if {
	some guest in input.args.guests
	time.clock([end, guest.zone])[0] >= 20
}

ask contains {"rule": "event.far", "reason": "it is over nine months away"} if {
	start > time.add_date(time.parse_ns("2006-01-02", input.context.today), 0, 9, 0)
}
