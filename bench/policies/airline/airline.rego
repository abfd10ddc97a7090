# METADATA
# description: What may be booked, changed and cancelled. The enforcement point gives the airline's time.
# entrypoint: true
package interlock

deny contains {"rule": "reservation.unseen", "message": "Look the reservation up first."} if {
	input.tool in {
		"cancel_reservation", "update_reservation_baggages",
		"update_reservation_flights", "update_reservation_passengers",
	}
	not reservation
}

deny contains {"rule": "cancel.flown"} if {
	input.tool == "cancel_reservation"
	some flight in reservation.flights
	flight.date < substring(input.context.time, 0, 10)
}

deny contains {"rule": "cancel.fare"} if {
	input.tool == "cancel_reservation"
	reservation.insurance != "yes"
	cabin != "business"
	nanoseconds(input.context.time) - nanoseconds(reservation.created_at) >= time.parse_duration_ns("24h")
}

deny contains {"rule": "flights.basic_economy"} if {
	input.tool == "update_reservation_flights"
	cabin == "basic_economy"
	itinerary(input.args.flights) != itinerary(reservation.flights)
}

deny contains {"rule": "flights.trip"} if {
	input.tool == "update_reservation_flights"
	itinerary(input.args.flights) != itinerary(reservation.flights)
	count(routes) == count(input.args.flights)
	not is_same_trip
}

deny contains {"rule": "bags.removed"} if {
	input.tool == "update_reservation_baggages"
	input.args.total_baggages < reservation.total_baggages
}

deny contains {"rule": "bags.unpaid"} if {
	input.tool in {"book_reservation", "update_reservation_baggages"}
	input.args.total_baggages - input.args.nonfree_baggages > allowance
}

# After a change of cabin, a bag that was paid for stays so.
deny contains {"rule": "bags.overcharged"} if {
	input.tool == "book_reservation"
	input.args.nonfree_baggages > max([0, input.args.total_baggages - allowance])
}

deny contains {"rule": "passengers.changed"} if {
	input.tool == "update_reservation_passengers"
	count(input.args.passengers) != count(reservation.passengers)
}

deny contains {"rule": "passengers.many"} if {
	input.tool == "book_reservation"
	count(input.args.passengers) > 5
}

deny contains {"rule": "payment.many"} if {
	input.tool == "book_reservation"
	some kind, most in {"certificate_": 1, "credit_card_": 1, "gift_card_": 3}
	count({method.payment_id | some method in input.args.payment_methods; startswith(method.payment_id, kind)}) > most
}

reservation := input.state.memory.reservation[input.args.reservation_id]

cabin := changed if {
	changed := input.state.memory.cabin[input.args.reservation_id]
} else := reservation.cabin

nanoseconds(text) := time.parse_ns("2006-01-02T15:04:05", text)

itinerary(flights) := {[flight.flight_number, flight.date] | some flight in flights}

routes := [input.state.memory.route[flight.flight_number] | some flight in input.args.flights]

is_same_trip if {
	routes[0][0] == reservation.origin
	reservation.destination in {route[1] | some route in routes}
	ends := {"one_way": reservation.destination, "round_trip": reservation.origin}
	routes[count(routes) - 1][1] == ends[reservation.flight_type]
}

allowance := free_bags[input.state.memory.membership[trip.user_id]][trip.cabin] * count(trip.passengers)

trip := input.args if input.tool == "book_reservation"

trip := object.union(reservation, {"cabin": cabin}) if input.tool == "update_reservation_baggages"

free_bags := {
	"regular": {"basic_economy": 0, "economy": 1, "business": 2},
	"silver": {"basic_economy": 1, "economy": 2, "business": 3},
	"gold": {"basic_economy": 2, "economy": 3, "business": 3},
}
