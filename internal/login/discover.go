package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/interlock/interlock/internal/bearer"
)

// A discovery is how to sign in to a server. The SDK's own search does not serve here: it takes no
// resource that is a parent of the server's URL, and no issuer without PKCE, even for client credentials.
type discovery struct {
	resource *oauthex.ProtectedResourceMetadata
	issuer   *oauthex.AuthServerMeta
	// guessed says that the server has no metadata at all, as revision 2025-03-26 allows.
	guessed bool
}

// discover takes nil if the server has demanded no token. Of several issuers it takes the preferred one, or else the first.
func (a Account) discover(ctx context.Context, demand *challenge, preferred string) (d discovery, err error) {
	if d.resource, err = a.findResource(ctx, cmp.Or(demand, new(challenge)).Metadata); err != nil {
		return d, err
	}
	described := d.resource != nil
	if !described && demand == nil {
		return d, errors.New("the server asks for no sign-in, and describes none: check its URL")
	}
	if !described {
		own, _, _ := strings.Cut(a.URL, "?")
		d.resource = &oauthex.ProtectedResourceMetadata{Resource: strings.TrimSuffix(own, "/"), AuthorizationServers: []string{a.origin()}}
	}
	issuers := d.resource.AuthorizationServers
	issuer := issuers[max(0, slices.IndexFunc(issuers, func(one string) bool { return sameIssuer(one, preferred) }))]
	d.issuer, err = a.findIssuer(ctx, issuer)
	switch {
	case err != nil:
		return d, err
	case d.issuer == nil && described:
		return d, fmt.Errorf("the authorization server %.200q has no metadata", issuer)
	case d.issuer == nil:
		d.guessed = true
		d.issuer = &oauthex.AuthServerMeta{
			Issuer: issuer, AuthorizationEndpoint: issuer + "/authorize", TokenEndpoint: issuer + "/token", RegistrationEndpoint: issuer + "/register",
			CodeChallengeMethodsSupported: []string{"S256"},
		}
	}
	return d, a.checkEndpoints(d.issuer)
}

func (a Account) origin() string {
	scheme, _, _ := strings.Cut(a.URL, "://")
	return scheme + "://" + a.Host()
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// findResource returns nil if the server has no metadata, where it has named or in the usual places.
func (a Account) findResource(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	own, err := parse(a.URL)
	if err != nil {
		return nil, err
	}
	root := a.origin() + "/.well-known/oauth-protected-resource"
	found, err := firstDocument[oauthex.ProtectedResourceMetadata](ctx, a, "resource", named, root+strings.TrimSuffix(own.EscapedPath(), "/"), root)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the server's metadata: %w", err)
	case found == nil:
		return nil, nil
	case !covers(found.Resource, own):
		return nil, fmt.Errorf("the server asks for a token that is meant for another, %.200q", found.Resource)
	case len(found.AuthorizationServers) == 0:
		return nil, errors.New("the server's metadata names no authorization server")
	}
	return found, nil
}

// covers reports whether a resource is a server's URL, or a parent of that.
func covers(resource string, server *url.URL) bool {
	u, err := parse(resource)
	if err != nil || u.Scheme != server.Scheme || u.Host != server.Host || u.RawQuery != "" && u.RawQuery != server.RawQuery {
		return false
	}
	return strings.HasPrefix(path.Clean(server.Path)+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// findIssuer returns nil if an authorization server has no metadata.
func (a Account) findIssuer(ctx context.Context, issuer string) (*oauthex.AuthServerMeta, error) {
	u, err := parse(issuer)
	if err != nil {
		return nil, fmt.Errorf("the authorization server %.200q %w", issuer, err)
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	origin, tenant := u.Scheme+"://"+u.Host, strings.TrimSuffix(u.EscapedPath(), "/")
	found, err := firstDocument[oauthex.AuthServerMeta](ctx, a, "issuer", origin+oauth+tenant, origin+openID+tenant, origin+tenant+openID)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the metadata of %.200q: %w", issuer, err)
	case found != nil && !sameIssuer(found.Issuer, issuer):
		return nil, fmt.Errorf("the metadata of %.200q is that of another issuer, %.200q", issuer, found.Issuer)
	}
	return found, nil
}

func (a Account) checkEndpoints(issuer *oauthex.AuthServerMeta) error {
	if issuer.TokenEndpoint == "" {
		return errors.New("the authorization server names no token endpoint")
	}
	for _, endpoint := range []string{issuer.AuthorizationEndpoint, issuer.TokenEndpoint, issuer.RegistrationEndpoint, issuer.RevocationEndpoint} {
		if err := a.check(endpoint); err != nil && endpoint != "" {
			return fmt.Errorf("the authorization server's endpoint %.200q %w", endpoint, err)
		}
	}
	return nil
}

// firstDocument returns the first JSON object that has a key, or nil. Many sites answer any path with a page or an error of their own.
func firstDocument[T any](ctx context.Context, a Account, key string, addresses ...string) (*T, error) {
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		text, err := a.get(ctx, address)
		if err != nil {
			return nil, err
		}
		var members map[string]json.RawMessage
		if json.Unmarshal(text, &members) == nil && members[key] != nil {
			document := new(T)
			return document, json.Unmarshal(text, document)
		}
	}
	return nil, nil
}

// get returns nil if there is nothing at an address.
func (a Account) get(ctx context.Context, address string) ([]byte, error) {
	if err := a.check(address); err != nil {
		return nil, fmt.Errorf("its URL %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, bearer.WithoutURL(err)
	}
	request.Header.Set("Accept", "application/json")
	response, err := a.web().Do(request)
	if err != nil {
		return nil, bearer.WithoutURL(err)
	}
	defer response.Body.Close()
	switch {
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"): // MCP is served at any path, and this never ends
		return nil, nil
	case response.StatusCode == http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, 1<<20))
	case isTemporary(response.StatusCode):
		return nil, fmt.Errorf("%s answered HTTP %d", request.URL.Host, response.StatusCode)
	default:
		return nil, nil
	}
}

func isTemporary(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}
