package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/interlock/interlock/internal/bearer"
)

// A challenge is a server's demand for a token, or for one with more scopes.
type challenge struct {
	Metadata string   `json:"metadata,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}

// challengeIn returns nil for an answer that no sign-in would change.
func challengeIn(response *http.Response) *challenge {
	unauthorized := response.StatusCode == http.StatusUnauthorized
	if !unauthorized && response.StatusCode != http.StatusForbidden {
		return nil
	}
	header := strings.Join(response.Header.Values("WWW-Authenticate"), ", ")
	header = regexp.MustCompile(`\b\w+=""\s*,?\s*`).ReplaceAllString(header, "") // the SDK refuses a header with an empty value
	offered, _ := oauthex.ParseWWWAuthenticate([]string{header})                 // the first servers sent none
	for _, c := range offered {
		if c.Scheme == "bearer" && (unauthorized || c.Params["error"] == "insufficient_scope") {
			return &challenge{c.Params["resource_metadata"], union(strings.Fields(c.Params["scope"]))}
		}
	}
	if unauthorized && len(offered) == 0 {
		return new(challenge)
	}
	return nil
}

// maxScopes keeps a server from filling a record.
const maxScopes = 256

// union keeps the order, and leaves out what cannot be a scope.
func union(lists ...[]string) (all []string) {
	for _, scope := range slices.Concat(lists...) {
		if scope != "" && len(scope) < 1<<10 && bearer.FitsHeader(scope) && len(all) < maxScopes && !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}

// knock sends the server a request that changes nothing, and opens no session. The answer's body is closed.
func (a Account) knock(ctx context.Context, token string) (*http.Response, error) {
	response, err := a.ask(ctx, token, http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	if err == nil && (response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed) {
		response, err = a.ask(ctx, token, http.MethodGet, "") // as HTTP+SSE begins
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot reach %s: %w", a.Host(), bearer.WithoutURL(err))
	case response.StatusCode/100 == 3 || isTemporary(response.StatusCode):
		return nil, fmt.Errorf("%s answered HTTP %d", a.Host(), response.StatusCode)
	}
	return response, nil
}

func (a Account) ask(ctx context.Context, token, method, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Client{Timeout: requestTime, CheckRedirect: RedirectInOrigin}).Do(request)
	if err == nil {
		response.Body.Close()
	}
	return response, err
}

// NeedsSignIn reports whether a server demands or offers a sign-in, and takes no login in the store.
func (s Store) NeedsSignIn(ctx context.Context, a Account) (bool, error) {
	if r, _ := s.read(a); r.Tokens.Access != "" { // a damaged record is no login
		keeper := s.Keeper(a, false)
		defer keeper.Close()
		_, err := keeper.Do(ctx, func(token string) (*http.Response, error) { return a.knock(ctx, token) }) //nolint:bodyclose // it is closed
		if _, needed := errors.AsType[*Needed](err); needed {
			return true, nil
		}
		return false, err
	}
	switch response, err := a.knock(ctx, ""); { //nolint:bodyclose // it is closed
	case err != nil:
		return false, err
	case challengeIn(response) != nil:
		return true, nil
	case isUnauthorized(response) || response.StatusCode == http.StatusForbidden:
		return false, fmt.Errorf("%s answered HTTP %d", a.Host(), response.StatusCode)
	}
	// Some servers demand a token only for some tools. Metadata that is unfit offers no sign-in to any client.
	offer, _ := a.findResource(ctx, "")
	return offer != nil, nil
}
