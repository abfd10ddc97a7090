package login

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// A Client is who Interlock is to an authorization server. The zero value registers itself.
type Client struct {
	// ID is that of a client which has been registered by hand. It may have a Secret, or a private Key in PEM.
	ID     string `json:"id,omitempty"`
	Secret string `json:"secret,omitempty"`
	Key    string `json:"key,omitempty"`
	// Document is the URL of a client metadata document, for an authorization server that takes one.
	Document string `json:"document,omitempty"`
	// Issuer, if set, is the only authorization server that the client may be shown to.
	Issuer string `json:"issuer,omitempty"`
	// Redirect is where the browser returns to. The default is on a free port.
	Redirect string `json:"redirect,omitempty"`
	// Machine chooses the grant of client credentials, which needs no person.
	Machine bool `json:"machine,omitempty"`

	// Method and Own are found out at the sign-in: how the client proves itself, and that its ID was not given.
	Method string `json:"method,omitempty"`
	Own    bool   `json:"own,omitempty"`
}

// The methods by which a client proves itself.
const (
	byNothing = "none"
	byBasic   = "client_secret_basic"
	byPost    = "client_secret_post"
)

// following returns the client for a sign-in after another. One that was registered by hand stays with its
// first issuer, unless it names another.
func (c Client) following(last record) Client {
	switch was := last.Client; {
	case c != Client{}:
	case was.Own:
		c = Client{Document: was.Document, Issuer: was.Issuer, Redirect: was.Redirect}
	default:
		c = was
		c.Method = ""
	}
	if c.ID != "" && c.ID == last.Client.ID {
		c.Issuer = cmp.Or(c.Issuer, last.Endpoints.Issuer)
	}
	return c
}

func (c Client) check() error {
	switch document, err := url.Parse(c.Document); {
	case c.ID == "" && (c.Secret != "" || c.Key != ""):
		return errors.New("a client's secret or key needs --client-id")
	case c.Machine && c.Secret == "" && c.Key == "":
		return errors.New("--client-credentials needs --client-id, with --client-secret-env or --client-key")
	case c.Document != "" && (err != nil || document.Scheme != "https" || len(document.Path) < 2):
		return errors.New("--client-metadata takes an https:// URL with a path")
	case c.Key != "":
		_, err := c.signer()
		return err
	}
	return nil
}

// identify gives a client its ID and its method, in the order that the specification prefers.
func (a Account) identify(ctx context.Context, c Client, d discovery, redirect string, scopes []string) (_ Client, err error) {
	c.Own = c.ID == ""
	switch {
	case c.Issuer != "" && !sameIssuer(c.Issuer, d.issuer.Issuer):
		return c, fmt.Errorf("the server names the authorization server %.200q, but the client is for %.200q: if the change is right, name the client again, with --issuer", d.issuer.Issuer, c.Issuer)
	case c.ID != "":
	case c.Document != "" && d.issuer.ClientIDMetadataDocumentSupported:
		c.ID = c.Document
	case d.issuer.RegistrationEndpoint == "":
		return c, errors.New("the authorization server registers no client by itself: register one there, and give --client-id")
	default:
		c, err = a.register(ctx, c, d.issuer, redirect, scopes)
	}
	if err != nil && d.guessed {
		return c, fmt.Errorf("the server describes no OAuth sign-in, so it may want a key in a header: %w", err)
	}
	if c.Secret == "" {
		c.Method = byNothing
	}
	c.Method = cmp.Or(c.Method, firstOf(d.issuer.TokenEndpointAuthMethodsSupported, byBasic, byPost))
	return c, err
}

// firstOf returns the first choice that is supported, or else the first.
func firstOf(supported []string, choices ...string) string {
	return choices[max(0, slices.IndexFunc(choices, func(one string) bool { return slices.Contains(supported, one) }))]
}

func (a Account) register(ctx context.Context, c Client, issuer *oauthex.AuthServerMeta, redirect string, scopes []string) (Client, error) {
	grants := []string{"authorization_code"}
	if len(issuer.GrantTypesSupported) == 0 || slices.Contains(issuer.GrantTypesSupported, "refresh_token") {
		grants = append(grants, "refresh_token")
	}
	answer, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Interlock", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(scopes, " "),
		GrantTypes: grants, ResponseTypes: []string{"code"},
		// The Python SDK's servers offer byBasic, but cannot find a client that uses it.
		TokenEndpointAuthMethod: firstOf(issuer.TokenEndpointAuthMethodsSupported, byNothing, byPost, byBasic),
	}, a.web())
	const advice = "register a client there, and give --client-id"
	if refusal, ok := errors.AsType[*oauthex.ClientRegistrationError](err); ok {
		return c, fmt.Errorf("the authorization server refused to register Interlock, with %.40q %.200q: %s", refusal.ErrorCode, refusal.ErrorDescription, advice)
	}
	if lost, ok := errors.AsType[*url.Error](err); ok {
		return c, fmt.Errorf("cannot reach the authorization server: %w", lost.Err)
	}
	if err != nil {
		what, _, _ := strings.Cut(err.Error(), ":") // the rest is the answer, which may hold a secret
		return c, fmt.Errorf("%.100q: %s", what, advice)
	}
	c.ID = answer.ClientID
	c.Secret = answer.ClientSecret
	c.Method = answer.TokenEndpointAuthMethod
	return c, nil
}

func (c Client) signer() (jose.Signer, error) {
	block, rest := pem.Decode([]byte(c.Key))
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") { // such as a curve's parameters
		block, rest = pem.Decode(rest)
	}
	var key any // nil for what does not parse
	switch {
	case block == nil:
	case block.Type == "PRIVATE KEY":
		key, _ = x509.ParsePKCS8PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		key, _ = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, _ = x509.ParsePKCS1PrivateKey(block.Bytes)
	}
	var algorithm jose.SignatureAlgorithm
	if curved, _ := key.(*ecdsa.PrivateKey); curved != nil {
		algorithm = map[int]jose.SignatureAlgorithm{256: jose.ES256, 384: jose.ES384, 521: jose.ES512}[curved.Params().BitSize]
	}
	if plain, _ := key.(*rsa.PrivateKey); plain != nil {
		algorithm = jose.RS256
	}
	if algorithm == "" {
		return nil, errors.New("--client-key takes an RSA or ECDSA private key in PEM, without a passphrase")
	}
	return jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, new(jose.SignerOptions).WithType("JWT"))
}

// assertion proves, to one issuer and for a short time, that the client has its key.
func (c Client) assertion(issuer string) (string, error) {
	signer, err := c.signer()
	if err != nil {
		return "", err
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: c.ID, Subject: c.ID, Audience: jwt.Audience{issuer}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(2 * time.Minute)),
	}).Serialize()
}
