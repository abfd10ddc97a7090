package login

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// A Keeper gives an account's token to requests. It reads the store for each, so that a sign-in
// or a logout holds at once.
type Keeper struct {
	store   Store
	account Account
	hasKey  bool

	flights  singleflight.Group
	renewing sync.Mutex // held from a refresh's request until its answer is stored
	closed   bool       // needs renewing

	mu   sync.Mutex
	sent [][]byte // the latest tokens
}

// Keeper takes hasKey for a server that is given headers of the user's. Only a refusal that
// names OAuth metadata then calls for a sign-in.
func (s Store) Keeper(a Account, hasKey bool) *Keeper {
	return &Keeper{store: s, account: a, hasKey: hasKey}
}

// Close waits for a refresh that is under way, since its answer may be the only copy of a token.
func (k *Keeper) Close() {
	k.renewing.Lock()
	defer k.renewing.Unlock()
	k.closed = true
}

// Needed is the error for a request that the server has refused until a person signs in.
type Needed struct {
	keeper *Keeper
	since  time.Time // of the login that was tried
	why    string
	fault  error // of the store
}

// Command returns what the person must run.
func (n *Needed) Command() string { return n.keeper.account.Command() }

// Why goes on from the server's name. It holds no text of the server's.
func (n *Needed) Why() string { return n.why }

func (n *Needed) Error() string {
	if n.fault != nil {
		return fmt.Sprintf("it %s (%v): run `%s`", n.why, n.fault, n.Command())
	}
	return fmt.Sprintf("it %s: run `%s`", n.why, n.Command())
}

// IsMet reports whether somebody has signed in since.
func (n *Needed) IsMet() bool {
	r, _ := n.keeper.store.read(n.keeper.account) // a damaged record is no login
	return r.Tokens.Access != "" && !r.Since.Equal(n.since)
}

// ErrRenewal is the error for a request that has not run, since its token could not be renewed just now.
var ErrRenewal = errors.New("the login could not be renewed")

func isUnauthorized(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized
}

// Do calls send with the access token, or with "" if there is none. If the server answers 401, and so has
// not run the request, it may call send once more with a new token.
func (k *Keeper) Do(ctx context.Context, send func(token string) (*http.Response, error)) (*http.Response, error) {
	r, unread := k.store.read(k.account) // a server that needs no login must work all the same
	due := hasCome(r.Tokens.Renew) && r.isRenewable()
	if due {
		next, err := k.renew(ctx, r)
		if err != nil && hasCome(r.Tokens.Expiry) {
			return nil, err
		}
		if err == nil {
			r = next
		}
	}
	k.remember(r.Tokens.Access)
	response, err := send(r.Tokens.Access)
	if err == nil && isUnauthorized(response) && r.isRenewable() {
		next, failed := k.renew(ctx, r)
		if failed != nil {
			response.Body.Close()
			return nil, failed
		}
		if token := next.Tokens.Access; token != "" && token != r.Tokens.Access {
			response.Body.Close()
			k.remember(token)
			response, err = send(token)
		}
		r = next
	}
	if err != nil {
		return nil, err
	}
	demand := challengeIn(response)
	why := k.explain(r, demand, isUnauthorized(response))
	if why == "" {
		return response, nil
	}
	response.Body.Close()
	return nil, &Needed{k, r.Since, why, cmp.Or(unread, k.note(ctx, r, *demand))}
}

// explain returns "" unless a sign-in would help.
func (k *Keeper) explain(r record, demand *challenge, unauthorized bool) string {
	switch isNew := r.Since.IsZero(); {
	case demand == nil || isNew && k.hasKey && demand.Metadata == "":
		return ""
	case isNew:
		return "needs a sign-in"
	case unauthorized || r.Tokens.Access == "":
		return "no longer takes the last sign-in"
	case len(union(r.Scopes, demand.Scopes)) > len(r.Scopes):
		return "needs a sign-in that allows more"
	default:
		return ""
	}
}

// note keeps what the server has demanded of a login, for the next sign-in to ask for.
func (k *Keeper) note(ctx context.Context, tried record, demand challenge) error {
	unlock, err := k.store.lock(ctx, k.account)
	if err != nil {
		return err
	}
	defer unlock()
	r, err := k.store.read(k.account)
	if err != nil || !r.Since.Equal(tried.Since) {
		return err
	}
	if r.Wanted != nil {
		demand.Scopes = union(r.Wanted.Scopes, demand.Scopes)
		if demand.Metadata == r.Wanted.Metadata && slices.Equal(demand.Scopes, r.Wanted.Scopes) {
			return nil
		}
	}
	r.Wanted = &demand
	return k.store.write(r)
}

// renew returns the record that follows a stale one. If the authorization server refuses for good, that has no newer token.
func (k *Keeper) renew(ctx context.Context, stale record) (record, error) {
	flight := k.flights.DoChan(stale.Tokens.Access, func() (any, error) {
		return k.renewOnce(context.WithoutCancel(ctx), stale) // a refresh that is given up loses a rotating token
	})
	select {
	case done := <-flight:
		if done.Err != nil {
			return record{}, fmt.Errorf("%w: %w", ErrRenewal, done.Err)
		}
		return done.Val.(record), nil
	case <-ctx.Done():
		return record{}, ctx.Err()
	}
}

func (k *Keeper) renewOnce(ctx context.Context, stale record) (record, error) {
	unlock, err := k.store.lock(ctx, k.account)
	if err != nil {
		return record{}, err
	}
	defer unlock()
	k.renewing.Lock()
	defer k.renewing.Unlock()
	if k.closed {
		return record{}, context.Canceled
	}
	r, err := k.store.read(k.account)
	if err != nil || r.Tokens.Access != stale.Tokens.Access || !r.Tokens.Renew.Equal(stale.Tokens.Renew) || !r.isRenewable() {
		return r, err // another process has renewed it, or ended it
	}
	if err := k.store.write(r); err != nil { // a token is not spent if its successor could not be kept
		return r, err
	}
	next, err := r.redeem(ctx, r.renewal())
	switch refused, isRefused := errors.AsType[*tokenRefusal](err); {
	case err == nil:
		r.Tokens = next
	case !isRefused || !refused.isFinal():
		return r, err
	case refused.code == "invalid_grant":
		r.Tokens = tokens{}
	}
	return r, k.store.write(r)
}

// remember keeps the last few tokens for Hide. A very short one would match other text.
func (k *Keeper) remember(token string) {
	const shortest, most = 12, 4
	if len(token) < shortest {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !slices.ContainsFunc(k.sent, func(one []byte) bool { return string(one) == token }) {
		k.sent = append([][]byte{[]byte(token)}, k.sent[:min(len(k.sent), most-1)]...)
	}
}

// Hide returns a server's text without the tokens that it was sent. A nil Keeper has sent none.
func (k *Keeper) Hide(text []byte) []byte {
	if k == nil {
		return text
	}
	k.mu.Lock()
	sent := k.sent
	k.mu.Unlock()
	for _, token := range sent {
		if bytes.Contains(text, token) {
			text = bytes.ReplaceAll(text, token, []byte("[token]"))
		}
	}
	return text
}
