# An airline's rules for its agent. The booking server checks few of them itself.
default: allow
tools:
  book_reservation:
    schema: {required: [user_id, cabin, passengers, payment_methods, total_baggages, nonfree_baggages]}
  update_reservation_baggages:
    schema: {required: [total_baggages, nonfree_baggages]}
  update_reservation_flights:
    schema: {required: [cabin, flights]}
  update_reservation_passengers:
    schema: {required: [passengers]}
