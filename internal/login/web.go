package login

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// requestTime is how long a server gets for one request.
const requestTime = 20 * time.Second

// parse returns a URL in its canonical form, if secrets may be sent to it. An error goes on from the URL's name.
func parse(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("must start with https:// and a host")
	case u.User != nil:
		return nil, errors.New("must have no user or password")
	case u.Scheme == "http" && !isLoopback(u):
		return nil, errors.New("must start with https://, or secrets would travel in the clear")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
	u.Path = cmp.Or(u.Path, "/")
	u.Fragment = ""
	return u, nil
}

func isLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// check is for a URL that the account's server has led to. Only a server on this machine may lead to this machine.
func (a Account) check(address string) error {
	u, err := parse(address)
	if err != nil {
		return err
	}
	if own, err := parse(a.URL); err != nil || isLoopback(u) && !isLoopback(own) {
		return errors.New("must not be on this machine, since the server is not")
	}
	return nil
}

// web returns the client for an account's sign-in. It follows a redirect only to read metadata.
func (a Account) web() *http.Client {
	return &http.Client{Timeout: requestTime, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 3 || via[0].Method != http.MethodGet {
			return http.ErrUseLastResponse
		}
		if err := a.check(next.URL.String()); err != nil {
			return fmt.Errorf("a redirect %w", err)
		}
		return nil
	}}
}

// IsBlank reports whether a header's value holds nothing, as "Bearer ${KEY:-}" does without its variable.
func IsBlank(name, value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	return value == "" || strings.EqualFold(name, "Authorization") && slices.Contains([]string{"bearer", "basic", "token"}, value)
}

// SameOrigin reports whether what is sent to one URL may be sent to another.
func SameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// RedirectInOrigin is an [http.Client]'s CheckRedirect for requests to an MCP server. A redirect
// elsewhere would take the credentials along.
func RedirectInOrigin(next *http.Request, via []*http.Request) error {
	if len(via) > 3 || next.Method != via[0].Method || !SameOrigin(next.URL, via[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}
