package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
)

// Options says how to sign in.
type Options struct {
	// Client is the zero value for that of the account's last sign-in, if it had one.
	Client Client
	// Scopes, if any, stand in the place of those that the server suggests and those of the last sign-in.
	Scopes []string
	// Show leads a person to a link, whose scheme is https, or http on this machine. It must not wait. It may
	// return what the person types: the address that a browser on another machine has ended at.
	Show func(link string, scopes []string) (typed <-chan string)
	// Reject is told of any other line.
	Reject func()
}

// SignIn makes an account's login. After an error, the one that it had stays.
func (s Store) SignIn(ctx context.Context, a Account, o Options) error {
	last, _ := s.read(a) // a damaged record is replaced
	o.Client = o.Client.following(last)
	if err := o.Client.check(); err != nil {
		return err
	}
	response, err := a.knock(ctx, "") //nolint:bodyclose // it is closed
	if err != nil {
		return err
	}
	demand := cmp.Or(challengeIn(response), last.Wanted)
	d, err := a.discover(ctx, demand, cmp.Or(o.Client.Issuer, last.Endpoints.Issuer))
	if err != nil {
		return err
	}
	r := record{
		Account: a, Resource: d.resource.Resource, Scopes: o.scopes(d, demand, last),
		Endpoints: endpoints{d.issuer.Issuer, d.issuer.TokenEndpoint, d.issuer.RevocationEndpoint},
	}
	if o.Client.Machine {
		err = r.signInAlone(ctx, d, o.Client)
	} else {
		err = r.signInByBrowser(ctx, d, o)
	}
	if err != nil {
		return err
	}
	// A server that is out of reach just now says nothing against the token.
	if response, err := a.knock(ctx, r.Tokens.Access); err == nil && isUnauthorized(response) { //nolint:bodyclose // it is closed
		return errors.New("the server refuses the token that its authorization server gave")
	}
	unlock, err := s.lock(ctx, a)
	if err != nil {
		return err
	}
	defer unlock()
	r.Since = time.Now()
	return s.write(r)
}

// scopes returns those to ask for. A step up keeps what the last sign-in had.
func (o Options) scopes(d discovery, demand *challenge, last record) []string {
	scopes := o.Scopes
	if len(scopes) == 0 {
		scopes = d.resource.ScopesSupported
		if demand != nil && len(demand.Scopes) > 0 {
			scopes = demand.Scopes
		}
		if sameIssuer(last.Endpoints.Issuer, d.issuer.Issuer) {
			scopes = union(last.Scopes, scopes)
		}
		if last.Wanted != nil {
			scopes = union(scopes, last.Wanted.Scopes)
		}
	}
	// Alone, that scope would take the place of the authorization server's default ones.
	const offline = "offline_access"
	if len(scopes) > 0 && !o.Client.Machine && slices.Contains(d.issuer.ScopesSupported, offline) {
		return union(scopes, []string{offline})
	}
	return union(scopes)
}

func (r *record) signInAlone(ctx context.Context, d discovery, c Client) (err error) {
	if r.Client, err = r.identify(ctx, c, d, "", r.Scopes); err != nil {
		return err
	}
	return r.getFirstTokens(ctx, d, r.renewal())
}

// getFirstTokens also finds out how the client's secret must be sent, where the authorization server offers two ways.
func (r *record) getFirstTokens(ctx context.Context, d discovery, grant url.Values) (err error) {
	r.Tokens, err = r.redeem(ctx, grant)
	refused, isRefused := errors.AsType[*tokenRefusal](err)
	mayPost := r.Client.Method == byBasic && slices.Contains(d.issuer.TokenEndpointAuthMethodsSupported, byPost)
	if isRefused && refused.isOfClient() && mayPost {
		r.Client.Method = byPost
		r.Tokens, err = r.redeem(ctx, grant)
	}
	return err
}

func (r *record) signInByBrowser(ctx context.Context, d discovery, o Options) (err error) {
	switch {
	case d.issuer.AuthorizationEndpoint == "":
		return errors.New("the authorization server has no sign-in for people: try --client-credentials")
	case !slices.Contains(d.issuer.CodeChallengeMethodsSupported, "S256"):
		return errors.New("the authorization server does not offer PKCE with S256, without which a sign-in could be stolen")
	}
	back, err := listen(o.Client.Redirect, rand.Text())
	if err != nil {
		return err
	}
	defer back.close()
	if r.Client, err = r.identify(ctx, o.Client, d, back.url, r.Scopes); err != nil {
		return err
	}
	page, err := parse(d.issuer.AuthorizationEndpoint)
	if err != nil {
		return err
	}
	verifier := oauth2.GenerateVerifier()
	config := oauth2.Config{ClientID: r.Client.ID, RedirectURL: back.url, Scopes: r.Scopes, Endpoint: oauth2.Endpoint{AuthURL: page.String()}}
	typed := o.Show(config.AuthCodeURL(back.state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", r.Resource)), r.Scopes)
	answer, err := back.await(ctx, typed, o.Reject)
	switch {
	case err != nil:
		return err
	case (answer.Has("iss") || d.issuer.AuthorizationResponseIssParameterSupported) && answer.Get("iss") != d.issuer.Issuer:
		return fmt.Errorf("the answer does not name %.200q as its issuer, so it may be another's", d.issuer.Issuer)
	case answer.Has("error"):
		return fmt.Errorf("the sign-in was refused, with %.40q %.200q", answer.Get("error"), answer.Get("error_description"))
	case answer.Get("code") == "":
		return errors.New("the authorization server's answer holds no code")
	}
	return r.getFirstTokens(ctx, d, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.url},
	})
}
