package compiler

import (
	"net"
	"net/netip"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A network is one such as 10.0.0.0/8, or a single address. It is not valid if it is
// left to OPA: a text that is neither, or IPv4 in the form of IPv6, which OPA takes for IPv4.
type network struct {
	netip.Prefix
	text      string
	isAddress bool
}

func networkOf(text string) network {
	n := network{text: text, isAddress: !strings.Contains(text, "/")}
	if !n.isAddress {
		n.Prefix, _ = netip.ParsePrefix(text) // it is not valid after an error
	} else if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		n.Prefix = netip.PrefixFrom(address, address.BitLen())
	}
	if n.Addr().Is4In6() {
		n.Prefix = netip.Prefix{}
	}
	return n
}

// networkOf keeps its last, since rules often hold one address against a list.
func (m *machine) networkOf(text string) *network {
	if m.network.text != text {
		m.network = networkOf(text)
	}
	return &m.network
}

func (m *machine) isNetwork(text string) value.Value {
	if n := m.networkOf(text); n.IsValid() {
		return value.Bool(!n.isAddress)
	}
	_, _, err := net.ParseCIDR(text)
	return value.Bool(err == nil)
}

type networkTest func(first network, second *network) value.Value

//go:noinline
func ofNetworks(test networkTest) step {
	return ofTexts(func(m *machine, first, second string) value.Value {
		return test(networkOf(first), m.networkOf(second))
	})
}

// stepInNetwork is ofNetworks for a constant first one.
//
//go:noinline
func stepInNetwork(first network, test networkTest) step {
	return func(m *machine, n *node) *node { return n.try(m, test(first, m.networkOf(m.slots[n.b].Str()))) }
}

func networkContains(outer network, inner *network) value.Value {
	if !outer.IsValid() || outer.isAddress || !inner.IsValid() {
		return unsure
	}
	return value.Bool(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr()))
}

func networksIntersect(a network, b *network) value.Value {
	if !a.IsValid() || a.isAddress || !b.IsValid() || b.isAddress {
		return unsure
	}
	return value.Bool(a.Overlaps(b.Prefix))
}
