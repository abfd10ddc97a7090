# For an agent that answers customers, and may refund their orders.
# Rename the tools and their arguments after your own, here and in the Rego. Any other tool is denied.

tools:
  # What these return is your own data, so mail may go to the addresses in it.
  get_customer: {trusted: true}
  get_order: {trusted: true}
  # Anyone may have written what these return. Mail to an address that only they have shown asks.
  get_ticket: {}
  search_help: {}

  # refunds.rego holds each refund against the order as it was looked up.
  refund:
    schema:
      required: [order, amount]
      properties: {order: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
    budget:
      - {arg: amount, limit: 500, per: day, scope: session, effect: ask, give_back: true}
      - {arg: amount, limit: 10000, per: day, give_back: true}
  send_email:
    args: {to: recipient}
    rate_limit: 100/hour

# A session that makes one call, or is denied, ten times in five minutes is stopped.
breaker: {repeats: 10, denials: 10}

input: {injection: deny}
output:
  mask: [secret, card]
