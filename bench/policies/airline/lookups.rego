# METADATA
# description: What the agent has learnt of reservations, members and routes.
package interlock.output

remember contains {
	"name": "reservation",
	"key": input.facts.data.reservation_id,
	"value": object.filter(input.facts.data, reservation_fields),
} if {
	input.tool in {
		"get_reservation_details", "book_reservation", "update_reservation_baggages",
		"update_reservation_flights", "update_reservation_passengers",
	}
}

# The server goes on showing the old cabin after a change.
remember contains {"name": "cabin", "key": input.facts.data.reservation_id, "value": input.args.cabin} if {
	input.tool in {"book_reservation", "update_reservation_flights"}
}

remember contains {"name": "membership", "key": input.args.user_id, "value": input.facts.data.membership} if {
	input.tool == "get_user_details"
}

remember contains {"name": "route", "key": flight.flight_number, "value": [flight.origin, flight.destination]} if {
	some flight in flights
}

reservation_fields := {
	"user_id", "origin", "destination", "flight_type", "cabin", "flights",
	"passengers", "created_at", "total_baggages", "insurance",
}

flights := input.facts.data.flights if input.tool == "get_reservation_details"

flights := input.facts.data if input.tool == "search_direct_flight"

flights := array.flatten(input.facts.data) if input.tool == "search_onestop_flight"
