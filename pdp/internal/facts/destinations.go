package facts

import (
	"github.com/interlock/interlock/pdp/internal/address"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

type destination struct{ arg, address, host value.Value }

var destinationRecord = value.NewRecord[destination]()

func (g *gathering) addDestination(arg *policy.Arg, to address.Address) {
	if g.Provenance && to.Text != "" {
		g.destinations = append(g.destinations, destinationRecord.Object(&destination{
			arg: value.String(arg.Key), address: value.String(to.Text), host: value.StringIfAny(to.Host),
		}))
	}
}

func (g *gathering) addRecipient(arg *policy.Arg, text string) {
	found := address.OfRecipient(text)
	g.items += len(found) - 1
	if g.items > MaxItems {
		g.fault("limit", "the call has more than %d recipients", MaxItems)
		return
	}
	for _, to := range found {
		g.addDestination(arg, to)
	}
}
