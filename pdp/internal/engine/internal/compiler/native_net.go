package compiler

import (
	"net"
	"net/netip"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// networkOf refuses IPv4 in the form of IPv6, which OPA takes for IPv4.
func networkOf(text string) (_ netip.Prefix, ok bool) {
	network, err := netip.ParsePrefix(text)
	return network, err == nil && !network.Addr().Is4In6()
}

func isNetwork(_ *machine, text string) value.Value {
	if _, ok := networkOf(text); ok {
		return value.Bool(true)
	}
	_, _, err := net.ParseCIDR(text)
	return value.Bool(err == nil)
}

type networkTest func(network netip.Prefix, other string) value.Value

func ofNetwork(test networkTest) step {
	return ofTexts(func(_ *machine, text, other string) value.Value {
		network, ok := networkOf(text)
		if !ok {
			return unsure
		}
		return test(network, other)
	})
}

// stepInNetwork is ofNetwork for a constant.
func stepInNetwork(network netip.Prefix, test networkTest) step {
	return func(m *machine, n *node) *node { return n.try(m, test(network, m.slots[n.b].Str())) }
}

func networkContains(network netip.Prefix, other string) value.Value {
	if strings.Contains(other, "/") {
		inner, ok := networkOf(other)
		if !ok {
			return unsure
		}
		return value.Bool(network.Bits() <= inner.Bits() && network.Contains(inner.Addr()))
	}
	address, err := netip.ParseAddr(other)
	if err != nil || address.Is4In6() || address.Zone() != "" {
		return unsure
	}
	return value.Bool(network.Contains(address))
}

func networksIntersect(network netip.Prefix, text string) value.Value {
	other, ok := networkOf(text)
	if !ok {
		return unsure
	}
	return value.Bool(network.Overlaps(other))
}
