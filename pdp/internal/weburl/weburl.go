// Package weburl reads the scheme, host and port of a URL, and refuses one that
// browsers, curl and language libraries would not all read the same way.
package weburl

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// DefaultPorts holds the schemes that a tool may use.
var DefaultPorts = map[string]int{"http": 80, "https": 443}

// A URL is where a request goes. Host and Port are set for http and https only.
type URL struct {
	Scheme, Host string
	Port         int
}

// Key returns the form in which URLs are compared with allowed hosts. It ends
// with what must match exactly, so that a suffix stands for subdomains.
func (u URL) Key() string { return u.Host + ":" + strconv.Itoa(u.Port) + "/" + u.Scheme }

// Parse reads a URL. An error completes the sentence "the URL …", and does not
// repeat any of it.
func Parse(raw string) (URL, error) {
	if strings.ContainsFunc(raw, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return URL{}, errors.New("holds a control character")
	}
	scheme, rest, found := strings.Cut(raw, ":")
	if !found || scheme == "" || len(scheme) > 32 || !only(scheme, "+-.") {
		return URL{}, errors.New("does not start with a scheme such as https://")
	}
	u := URL{Scheme: strings.ToLower(scheme)}
	defaultPort, isWeb := DefaultPorts[u.Scheme]
	if !isWeb {
		return u, nil
	}
	authority, found := strings.CutPrefix(rest, "//")
	if !found {
		return URL{}, errors.New("has no // before its host")
	}
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	if user, host, found := strings.Cut(authority, "@"); found {
		if !only(user, "-._~%:!$&'()*+,=") {
			return URL{}, errors.New("has a user name that could be taken for its host")
		}
		authority = host
	}
	var err error
	if u.Host, u.Port, err = ParseHost(authority); u.Port == 0 {
		u.Port = defaultPort
	}
	return u, err
}

// only reports whether s is made of ASCII letters, digits and the given marks.
func only(s, marks string) bool {
	for i := range len(s) {
		b := s[i]
		letter, digit := 'a' <= b|0x20 && b|0x20 <= 'z', '0' <= b && b <= '9'
		if !letter && !digit && strings.IndexByte(marks, b) < 0 {
			return false
		}
	}
	return true
}

var (
	errHost      = errors.New("has no valid host")
	errAmbiguous = errors.New("has a host that clients read in different ways")
)

// ParseHost reads host or host:port. The port is 0 if there is none.
func ParseHost(authority string) (host string, port int, err error) {
	host = authority
	if colon := strings.LastIndexByte(authority, ':'); colon > strings.LastIndexByte(authority, ']') {
		host = authority[:colon]
		if digits := authority[colon+1:]; digits != "" {
			n, err := strconv.ParseUint(digits, 10, 16)
			if err != nil || n == 0 {
				return "", 0, errors.New("has no valid port")
			}
			port = int(n)
		}
	}
	if inner, ok := strings.CutPrefix(host, "["); ok {
		inner, closed := strings.CutSuffix(inner, "]")
		address, err := netip.ParseAddr(inner)
		if !closed || err != nil || !address.Is6() || address.Zone() != "" {
			return "", 0, errHost
		}
		return "[" + address.String() + "]", port, nil
	}
	host, err = domain(host)
	return host, port, err
}

// Clients follow one of two standards, which disagree on a few letters such as ß.
var (
	idna2008 = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.BidiRule())
	idna2003 = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.Transitional(true))
)

const maxHost = 1024 // bytes before encoding; DNS allows 253 after it

func domain(host string) (string, error) {
	if len(host) > maxHost {
		return "", errHost
	}
	if !only(host, "-._") {
		ascii, err := idna2008.ToASCII(host)
		if err != nil || !only(ascii, "-._") {
			return "", errHost
		}
		if older, err := idna2003.ToASCII(host); err != nil || older != ascii {
			return "", errAmbiguous
		}
		host = ascii
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if host == "" || host[0] == '.' || host[len(host)-1] == '.' || strings.Contains(host, "..") {
		return "", errHost
	}
	// A host that ends in a number is an IPv4 address, which some clients also
	// take in octal, in hexadecimal or in fewer than four parts.
	last := host[strings.LastIndexByte(host, '.')+1:]
	if strings.HasPrefix(last, "0x") || strings.TrimLeft(last, "0123456789") == "" {
		if _, err := netip.ParseAddr(host); err != nil {
			return "", errAmbiguous
		}
	}
	return host, nil
}
