package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/interlock/interlock/internal/bearer"
)

// endpoints are those of the authorization server that made a login. They are never looked up again for it.
type endpoints struct {
	Issuer     string `json:"issuer"`
	Token      string `json:"token"`
	Revocation string `json:"revocation,omitempty"`
}

type tokens struct {
	Access  string `json:"access"`
	Refresh string `json:"refresh,omitempty"`
	// Renew is a little before Expiry. Both are zero if that is not known.
	Renew  time.Time `json:"renew,omitzero"`
	Expiry time.Time `json:"expiry,omitzero"`
}

func hasCome(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

// A tokenRefusal is an error from the token endpoint. Its description is left out, since that may quote the request.
type tokenRefusal struct {
	status int
	code   string
}

func (e *tokenRefusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the authorization server answered HTTP %d %s", e.status, e.code))
}

// isFinal reports whether the same request would be refused later too.
func (e *tokenRefusal) isFinal() bool {
	return !isTemporary(e.status) && e.code != "temporarily_unavailable" && e.code != "server_error"
}

// isOfClient reports whether the client has failed to prove itself.
func (e *tokenRefusal) isOfClient() bool {
	return e.status == http.StatusUnauthorized || e.code == "invalid_client"
}

// prove adds what shows who the client is to a form, unless that goes in a header.
func (r record) prove(form url.Values) error {
	if r.Client.Method != byBasic {
		form.Set("client_id", r.Client.ID)
	}
	if r.Client.Method == byPost {
		form.Set("client_secret", r.Client.Secret)
	}
	if r.Client.Key == "" {
		return nil
	}
	assertion, err := r.Client.assertion(r.Endpoints.Issuer)
	form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	form.Set("client_assertion", assertion)
	return err
}

// redeem trades a grant for tokens.
func (r record) redeem(ctx context.Context, grant url.Values) (tokens, error) {
	grant.Set("resource", r.Resource)
	if err := r.prove(grant); err != nil {
		return tokens{}, err
	}
	// Of the library's ways to the endpoint, only this one can name the resource with any grant.
	config := clientcredentials.Config{TokenURL: r.Endpoints.Token, EndpointParams: grant, AuthStyle: oauth2.AuthStyleInParams}
	if r.Client.Method == byBasic {
		config.AuthStyle = oauth2.AuthStyleInHeader
		config.ClientID = r.Client.ID
		config.ClientSecret = r.Client.Secret
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, r.web()))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		code := regexp.MustCompile(`^[a-z]+(_[a-z]+){1,3}$`).FindString(refused.ErrorCode)
		return tokens{}, &tokenRefusal{refused.Response.StatusCode, code}
	}
	if lost, ok := errors.AsType[*url.Error](err); ok {
		return tokens{}, fmt.Errorf("cannot reach the authorization server: %w", lost.Err)
	}
	if err != nil || !bearer.FitsHeader(token.AccessToken) {
		return tokens{}, errors.New("the authorization server's answer holds no usable token")
	}
	got := tokens{Access: token.AccessToken, Refresh: token.RefreshToken, Expiry: token.Expiry}
	if !got.Expiry.IsZero() {
		got.Renew = got.Expiry.Add(-min(time.Minute, time.Until(got.Expiry)/4))
	}
	return got, nil
}

func (r record) isRenewable() bool { return r.Client.Machine || r.Tokens.Refresh != "" }

// renewal returns the grant that gets tokens without a person.
func (r record) renewal() url.Values {
	if !r.Client.Machine {
		return url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.Tokens.Refresh}}
	}
	grant := url.Values{"grant_type": {"client_credentials"}}
	if len(r.Scopes) > 0 {
		grant.Set("scope", strings.Join(r.Scopes, " "))
	}
	return grant
}

// revoke ends a login at its authorization server.
func (r record) revoke(ctx context.Context) error {
	switch {
	case r.Tokens.Access == "":
		return nil
	case r.Endpoints.Revocation == "":
		return errors.New("the authorization server offers no way to revoke it")
	}
	form := url.Values{"token": {cmp.Or(r.Tokens.Refresh, r.Tokens.Access)}}
	if err := r.prove(form); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.Endpoints.Revocation, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if r.Client.Method == byBasic {
		request.SetBasicAuth(url.QueryEscape(r.Client.ID), url.QueryEscape(r.Client.Secret))
	}
	response, err := r.web().Do(request)
	if err != nil {
		return bearer.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return &tokenRefusal{status: response.StatusCode}
	}
	return nil
}
