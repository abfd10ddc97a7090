// Package logintest is a hosted MCP server with its authorization server, for tests.
package logintest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// Secret is in every token, and is the secret of the client "robot".
const Secret = "hush-hush"

// A Host approves every sign-in. Its refresh tokens rotate, and a second use of one ends all tokens.
type Host struct {
	// URL is the MCP endpoint, and Issuer the authorization server, at another origin.
	URL, Issuer string

	mu       sync.Mutex
	settings Settings
	counts   map[string]int
	codes    map[string]url.Values
	access   map[string]string // the scopes of each token
	refresh  map[string]string
}

// Settings is what a test changes about a [Host].
type Settings struct {
	// Resource and Metadata replace members of the two servers' metadata.
	Resource, Metadata map[string]any
	// Scope is what the MCP endpoint needs.
	Scope string
	// Lifetime is that of an access token, in seconds.
	Lifetime int
	// Before, if set, sees each request to the authorization server, and reports whether it has answered.
	Before func(http.ResponseWriter, *http.Request) bool
}

// New serves a handler, at any path, to those who have a token.
func New(t *testing.T, mcp http.Handler) *Host {
	t.Helper()
	h := &Host{
		settings: Settings{Scope: "read", Lifetime: 3600},
		counts:   map[string]int{}, codes: map[string]url.Values{}, access: map[string]string{}, refresh: map[string]string{},
	}
	issuer, resource := httptest.NewServer(http.HandlerFunc(h.serveIssuer)), httptest.NewServer(h.guard(mcp))
	t.Cleanup(issuer.Close)
	t.Cleanup(resource.Close)
	h.URL, h.Issuer = resource.URL+"/mcp", issuer.URL
	return h
}

// Set changes the settings.
func (h *Host) Set(change func(*Settings)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.settings)
}

// Count returns how often the authorization server has seen a path or a grant type, or "reuse" of a refresh token.
func (h *Host) Count(what string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.counts[what]
}

// Expire ends the access tokens, and with all the refresh tokens too.
func (h *Host) Expire(all bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.access)
	if all {
		clear(h.refresh)
	}
}

// Visit is a browser.
func Visit(link string) error {
	response, err := http.Get(link)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func answer(w http.ResponseWriter, status int, members, instead map[string]any) {
	maps.Copy(members, instead)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(members) // the client may have gone
}

func (h *Host) guard(mcp http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		settings := h.settings
		scopes, valid := h.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		h.mu.Unlock()
		challenge := fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata", scope=%q`, r.Host, settings.Scope)
		switch {
		case r.URL.Path == "/metadata":
			answer(w, http.StatusOK, map[string]any{"resource": h.URL, "authorization_servers": []string{h.Issuer}}, settings.Resource)
		case !valid:
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		case !slices.Contains(strings.Fields(scopes), settings.Scope):
			w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			mcp.ServeHTTP(w, r)
		}
	}
}

func (h *Host) serveIssuer(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	before := h.settings.Before
	h.counts[r.URL.Path]++
	h.mu.Unlock()
	if r.ParseForm() != nil || before != nil && before(w, r) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		answer(w, http.StatusOK, map[string]any{
			"issuer": h.Issuer, "authorization_endpoint": h.Issuer + "/authorize", "token_endpoint": h.Issuer + "/token",
			"registration_endpoint": h.Issuer + "/register", "revocation_endpoint": h.Issuer + "/revoke", "code_challenge_methods_supported": []string{"S256"},
		}, h.settings.Metadata)
	case "/register":
		answer(w, http.StatusCreated, map[string]any{"client_id": rand.Text()}, nil)
	case "/authorize":
		code := rand.Text()
		h.codes[code] = r.Form
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": r.Form["state"]}.Encode(), http.StatusFound)
	case "/token":
		h.serveToken(w, r)
	case "/revoke":
		delete(h.refresh, r.Form.Get("token"))
	default:
		http.NotFound(w, r)
	}
}

func (h *Host) serveToken(w http.ResponseWriter, r *http.Request) {
	var scopes string
	var valid bool
	h.counts[r.Form.Get("grant_type")]++
	switch r.Form.Get("grant_type") {
	case "authorization_code":
		asked := h.codes[r.Form.Get("code")]
		scopes = asked.Get("scope")
		valid = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.Form.Get("code_verifier"))
	case "client_credentials":
		id, secret, _ := r.BasicAuth()
		scopes = r.Form.Get("scope")
		valid = id == "robot" && secret == Secret
	case "refresh_token":
		scopes, valid = h.refresh[r.Form.Get("refresh_token")]
		delete(h.refresh, r.Form.Get("refresh_token"))
		if !valid {
			h.counts["reuse"]++
			clear(h.access)
			clear(h.refresh)
		}
	}
	if !valid || r.Form.Get("resource") == "" {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant", "error_description": r.Form.Encode()}, nil)
		return
	}
	access, refresh := Secret+rand.Text(), Secret+rand.Text()
	h.access[access] = scopes
	h.refresh[refresh] = scopes
	answer(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": h.settings.Lifetime}, nil)
}
