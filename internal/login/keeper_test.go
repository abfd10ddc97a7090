package login

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/logintest"
)

func (r *rig) call(k *Keeper) error { return r.callUntil(r.t.Context(), k) }

func (r *rig) callUntil(ctx context.Context, k *Keeper) error {
	response, err := k.Do(ctx, func(token string) (*http.Response, error) { return r.account.knock(ctx, token) })
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

func signedIn(t *testing.T) (*rig, *Keeper) {
	t.Helper()
	r := newRig(t)
	check(t, r.signIn(Client{}))
	return r, r.store.Keeper(r.account, false)
}

// atToken has a handler stand before the token endpoint, or none.
func (r *rig) atToken(handler func(http.ResponseWriter, *http.Request) bool) {
	r.Set(func(s *logintest.Settings) { s.Before = handler })
}

func TestALoginIsForOneURLAndCaller(t *testing.T) {
	r, _ := signedIn(t)
	for _, other := range []Account{{r.URL, "bob"}, {r.URL + "/other", ""}, {r.URL + "?tenant=2", ""}} {
		wantError(t, r.call(r.store.Keeper(other, false)), "needs a sign-in: run `"+other.Command())
	}
}

func TestAStepUpKeepsTheEarlierScopes(t *testing.T) {
	r, k := signedIn(t)
	r.Set(func(s *logintest.Settings) { s.Scope = "write" })
	wantError(t, r.call(k), "allows more")
	r.Set(func(s *logintest.Settings) { s.Scope = "read" })
	check(t, r.signIn(Client{}))
	if !strings.Contains(r.links[1], "scope=read+write") {
		t.Errorf("the link is %s", r.links[1])
	}
}

func TestATokenIsRenewedBeforeItIsRefused(t *testing.T) {
	r := newRig(t)
	r.Set(func(s *logintest.Settings) { s.Lifetime = -1 })
	check(t, r.signIn(Client{}))
	r.Set(func(s *logintest.Settings) { s.Lifetime = 3600 })
	k := r.store.Keeper(r.account, false)
	check(t, errors.Join(r.call(k), r.call(k)))
	if got := r.Count("refresh_token"); got != 1 {
		t.Errorf("it was renewed %d times", got)
	}
}

func TestAnOutageOfTheIssuerLosesNoLogin(t *testing.T) {
	r, k := signedIn(t)
	r.Expire(false)
	r.atToken(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	if err := r.call(k); !errors.Is(err, ErrRenewal) {
		t.Errorf("got %v", err)
	}
	r.atToken(nil)
	check(t, r.call(k))
}

func TestARefreshFollowsNoRedirectAndNoNewMetadata(t *testing.T) {
	r, k := signedIn(t)
	other := newRig(t)
	r.Expire(false)
	r.Set(func(s *logintest.Settings) {
		s.Resource = map[string]any{"authorization_servers": []string{other.Issuer}}
	})
	r.atToken(func(w http.ResponseWriter, request *http.Request) bool {
		http.Redirect(w, request, other.Issuer+"/token", http.StatusTemporaryRedirect)
		return true
	})
	wantError(t, r.call(k), "interlock login")
	if other.Count("/token") > 0 {
		t.Error("the other issuer got the refresh token")
	}
}

func TestARefreshOutlastsItsRequest(t *testing.T) {
	r, k := signedIn(t)
	r.Expire(false)
	ctx, cancel := context.WithCancel(t.Context())
	givenUp := make(chan struct{})
	r.atToken(func(http.ResponseWriter, *http.Request) bool {
		cancel()
		<-givenUp
		return false
	})
	wantError(t, r.callUntil(ctx, k), "canceled")
	close(givenUp)
	k.Close()
	check(t, r.call(k))
}

func TestARevokedLoginIsTriedOnce(t *testing.T) {
	r, k := signedIn(t)
	r.Expire(true)
	wantError(t, r.call(k), "no longer takes")
	needed, _ := errors.AsType[*Needed](r.call(k))
	if needed == nil || needed.IsMet() || r.Count("refresh_token") != 1 {
		t.Fatalf("got %v after %d refreshes", needed, r.Count("refresh_token"))
	}
	check(t, r.signIn(Client{}))
	if !needed.IsMet() {
		t.Error("the new login is not noticed")
	}
}

func TestADamagedRecordIsNamedAndReplaced(t *testing.T) {
	r, k := signedIn(t)
	check(t, os.WriteFile(r.store.path(r.account.ID()), []byte(`{"tokens": `+logintest.Secret), 0o600))
	wantError(t, r.call(k), r.account.ID()+".json is damaged")
	check(t, r.signIn(Client{}))
	check(t, r.call(k))
}
