package identity

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A site is the names that the server goes by, and the web pages that may call it.
type site struct {
	hosts, origins []string
	public         string
}

func newSite(o Options) (s site, err error) {
	for _, host := range o.Hosts {
		u, err := url.Parse("http://" + host)
		if err != nil || u.Host != host || u.Hostname() == "" || strings.Contains(host, "*") {
			return s, fmt.Errorf("the allowed host %q must be a plain name, such as mcp.example.com", host)
		}
		s.hosts = append(s.hosts, hostname(host))
	}
	for _, given := range o.Origins {
		u := parseOrigin(given)
		if u == nil {
			return s, fmt.Errorf("the allowed origin %q must be a scheme and a host, such as https://app.example.com", given)
		}
		s.origins = append(s.origins, u.String())
	}
	if o.PublicURL != "" {
		u := parseOrigin(o.PublicURL)
		if u == nil || u.Scheme != "http" && u.Scheme != "https" {
			return s, fmt.Errorf("the public URL %q must be a scheme and a host, such as https://mcp.example.com", o.PublicURL)
		}
		s.public = u.String()
		s.hosts = append(s.hosts, hostname(u.Host))
	}
	return s, nil
}

// parseOrigin returns an origin as browsers write it, or nil if text is none.
func parseOrigin(text string) *url.URL {
	text = strings.ToLower(strings.TrimSuffix(text, "/"))
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		return nil
	}
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u
}

func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func isLoopback(host string) bool {
	return hostname(host) == "localhost" || net.ParseIP(hostname(host)).IsLoopback()
}

// knows reports whether a request is meant for this server. A page whose name has
// been rebound to this machine's address still sends that name.
func (s *site) knows(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	name := hostname(r.Host)
	return isLoopback(r.Host) || slices.Contains(s.hosts, name) || local != nil && isAddress(name, local)
}

func isAddress(name string, at net.Addr) bool {
	host, _, _ := strings.Cut(hostname(at.String()), "%") // without its zone
	ip := net.ParseIP(name)
	return ip != nil && ip.Equal(net.ParseIP(host))
}

func (s *site) url(r *http.Request) string {
	switch {
	case s.public != "":
		return s.public
	case r.TLS != nil:
		return "https://" + r.Host
	default:
		return "http://" + r.Host
	}
}

const unknownHost = "This server does not go by the name in the Host header. Its operator can add one with --allow-host."

// SameOrigin stands before pages that only they themselves may call: not even another port
// of this machine. Of the options it reads Hosts and PublicURL. It provides [ServerURL].
func SameOrigin(o Options, next http.Handler) (http.Handler, error) {
	s, err := newSite(Options{Hosts: o.Hosts, PublicURL: o.PublicURL})
	if err != nil {
		return nil, err
	}
	isOwn := func(r *http.Request, sent string) bool {
		origin := parseOrigin(sent)
		return origin != nil && (origin.String() == s.public || strings.EqualFold(origin.Host, r.Host))
	}
	browsers := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Values("Origin")
		switch {
		case !s.knows(r):
			http.Error(w, unknownHost, http.StatusForbidden)
		case len(sent) > 1 || len(sent) == 1 && !isOwn(r, sent[0]) || browsers.Check(r) != nil:
			http.Error(w, "Pages of another origin may not call this one. Behind a reverse proxy, set --public-url.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), contextKey{}, admission{serverURL: s.url(r)})))
		}
	}), nil
}

// admit reports whether the request may go on. If not, it has answered it.
func (s *site) admit(w http.ResponseWriter, r *http.Request) bool {
	if !s.knows(r) {
		http.Error(w, unknownHost, http.StatusForbidden)
		return false
	}
	sent := r.Header.Values("Origin")
	if len(sent) == 0 {
		return true
	}
	origin := parseOrigin(sent[0])
	listed := origin != nil && slices.Contains(s.origins, origin.String())
	preflight := r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
	if origin == nil || len(sent) > 1 || !listed && (preflight || !isLoopback(origin.Host)) {
		http.Error(w, "Pages of this origin may not call this server. Its operator can add one with --allow-origin.", http.StatusForbidden)
		return false
	}
	h := w.Header()
	h.Add("Vary", "Origin")
	if listed {
		h.Set("Access-Control-Allow-Origin", sent[0])
		h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate, X-Request-ID")
	}
	if preflight {
		// Tools name headers of their own, so no fixed list would do.
		h.Set("Access-Control-Allow-Headers", strings.Join(r.Header.Values("Access-Control-Request-Headers"), ", "))
		h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		h.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	}
	return !preflight
}
