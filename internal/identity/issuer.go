package identity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	issuerTimeout = 5 * time.Second
	// keyLifetime bounds how long a key that the issuer has withdrawn is trusted.
	keyLifetime = time.Hour
	// retryAfter keeps callers from queueing up behind an issuer that is down.
	retryAfter = 250 * time.Millisecond
)

var (
	errIssuerDown = errors.New("the issuer's keys cannot be fetched")
	errIssuerName = errors.New("the issuer goes by another URL")
)

// algorithms is every kind of signature with a public key. Discovery names only
// those of ID tokens, and access tokens may have another.
var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.EdDSA}

// An issuer checks the JWTs of one OpenID provider.
type issuer struct {
	url, audience, rolesClaim string
	scopes                    []string

	mu      sync.Mutex
	found   *discovery
	failure error
	until   time.Time // when to forget what was found or the failure
}

// A discovery is what an issuer says of itself.
type discovery struct {
	*oidc.IDTokenVerifier
	endpoint oauth2.Endpoint
	url      string
}

func newIssuer(o Options) (*issuer, error) {
	if o.Issuer == "" || o.Audience == "" {
		return nil, errors.New("an issuer and an audience go together: without the audience, a token for any other service would do")
	}
	if u, err := url.Parse(o.Issuer); err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Host)) {
		return nil, fmt.Errorf("the issuer %q must be an https URL, or an http one on this machine", o.Issuer)
	}
	for _, scope := range o.Scopes {
		if scope == "" || strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			return nil, fmt.Errorf("the scope %q must be one word of ASCII, with no quote or backslash", scope)
		}
	}
	return &issuer{url: o.Issuer, audience: o.Audience, scopes: o.Scopes, rolesClaim: cmp.Or(o.RolesClaim, "roles")}, nil
}

// discover does not end with a request, since other requests share its outcome.
func (i *issuer) discover() (*discovery, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Now().Before(i.until) {
		return i.found, i.failure
	}
	i.found, i.failure = i.fetch(i.url)
	i.until = time.Now().Add(keyLifetime)
	if i.failure != nil {
		i.until = time.Now().Add(retryAfter)
	}
	return i.found, i.failure
}

// fetch takes the issuer's word on a final slash, since both forms lead to one document.
func (i *issuer) fetch(url string) (*discovery, error) {
	found, err := oidc.NewProvider(oidc.ClientContext(context.Background(), &http.Client{Timeout: issuerTimeout}), url)
	switch other, differs := errors.AsType[*oidc.IssuerMismatchError](err); {
	case differs && url == i.url && strings.TrimSuffix(other.Discovered, "/") == strings.TrimSuffix(url, "/"):
		return i.fetch(other.Discovered)
	case differs:
		return nil, fmt.Errorf("%w: give %q, not %q", errIssuerName, other.Discovered, i.url)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errIssuerDown, err)
	}
	config := &oidc.Config{ClientID: i.audience, SupportedSigningAlgs: algorithms}
	return &discovery{found.Verifier(config), found.Endpoint(), url}, nil
}

func (i *issuer) holder(ctx context.Context, jwt string) (*pb.Principal, error) {
	verifier, err := i.discover()
	if err != nil {
		return nil, err
	}
	token, err := verifier.Verify(ctx, jwt)
	switch {
	case err != nil && strings.Contains(err.Error(), "fetching keys"): // the library has no type for it
		return nil, fmt.Errorf("%w: %w", errIssuerDown, err)
	case err != nil:
		return nil, err
	case token.Subject == "":
		return nil, errors.New("the token has no sub claim")
	}
	var claims map[string]any
	var payload json.RawMessage // it keeps numbers exact
	if err := cmp.Or(token.Claims(&claims), token.Claims(&payload)); err != nil {
		return nil, err
	}
	scopeClaim := "scope"
	if claims[scopeClaim] == nil && !isElsewhere(claims, scopeClaim) {
		scopeClaim = "scp"
	}
	roles, errRoles := rolesIn(claims, i.rolesClaim)
	scopes, errScopes := claim(claims, scopeClaim, strings.Fields)
	if err := errors.Join(checkBearer(claims), errRoles, errScopes); err != nil {
		return nil, err
	}
	return &pb.Principal{Id: token.Subject, Roles: roles, Scopes: scopes, ClaimsJson: string(payload)}, nil
}
