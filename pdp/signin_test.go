package pdp_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/interlock/interlock/pdp"
)

// startIssuer takes as a code the claims to sign, with the PKCE challenge among them.
func startIssuer(t *testing.T) string {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	keys, mux := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: public, KeyID: "k", Algorithm: oidc.EdDSA}}}, http.NewServeMux()
	mux.Handle("/", keys)
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		var code struct{ Challenge string }
		w.Header().Set("Content-Type", "application/json")
		if json.Unmarshal([]byte(r.FormValue("code")), &code) != nil || code.Challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token":"a","id_token":%q}`, oidctest.SignIDToken(private, "k", oidc.EdDSA, r.FormValue("code")))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	keys.SetIssuer(server.URL)
	return server.URL
}

func TestSignInAtAnIssuer(t *testing.T) {
	type claims = map[string]any
	p, issuer := withConsole(t), startIssuer(t)
	for name, c := range map[string]struct {
		options pdp.ConsoleOIDC
		claims  claims
		status  int
		want    string // in the refusal, or else in the status
	}{
		"the highest role":  {claims: claims{"roles": []string{"interlock-approver", "interlock-viewer"}}, status: 200, want: `"approver"`},
		"a mapped group":    {pdp.ConsoleOIDC{RolesClaim: "groups", Roles: map[string]string{"sec": "admin"}}, claims{"groups": "sec"}, 200, `"admin"`},
		"a verified email":  {pdp.ConsoleOIDC{NameClaim: "email"}, claims{"email": "Ops@example.com", "email_verified": true}, 200, `"ops@example.com"`},
		"an unverified one": {pdp.ConsoleOIDC{NameClaim: "email"}, claims{"email": "ops@example.com"}, 401, "not verified"},
		"another's admin":   {claims: claims{"roles": "admin"}, status: 403, want: "no role"},
		"another state":     {claims: claims{"state": "other"}, status: 401, want: "did not start"},
		"another nonce":     {claims: claims{"nonce": "other"}, status: 401, want: "another sign-in"},
		"another challenge": {claims: claims{"challenge": "other"}, status: 401, want: "invalid_grant"},
		"another audience":  {claims: claims{"aud": "agents"}, status: 401, want: "audience"},
		"an expired token":  {claims: claims{"exp": 1}, status: 401, want: "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Issuer, c.options.ClientID = issuer, "console"
			b := newBrowser(t, p, pdp.ConsoleOptions{OIDC: c.options})
			var start struct{ URL string }
			must(t, json.Unmarshal(b.send("POST /console/auth/start", "{}").Body.Bytes(), &start))
			at, err := url.Parse(start.URL)
			must(t, err)
			query := at.Query()
			wantParts(t, query.Get("redirect_uri")+" "+query.Get("code_challenge_method"), "http://localhost:8182/console/callback S256")
			all := claims{
				"iss": issuer, "aud": "console", "sub": "person", "exp": time.Now().Add(time.Minute).Unix(), "roles": "interlock-viewer",
				"nonce": query.Get("nonce"), "challenge": query.Get("code_challenge"), "state": query.Get("state"),
			}
			maps.Copy(all, c.claims)
			code, err := json.Marshal(all)
			must(t, err)
			b.console = newBrowser(t, p, pdp.ConsoleOptions{OIDC: c.options}).console // as if it were another replica
			w := b.logIn("finish", fmt.Sprintf(`{"state":%q,"code":%q}`, all["state"], code))
			if w.Code == http.StatusOK {
				w = b.status()
			}
			b.expect(w, c.status, c.want)

			c.options.Roles = map[string]string{"changed": "viewer"}
			b.console = newBrowser(t, p, pdp.ConsoleOptions{OIDC: c.options}).console
			b.expect(b.status(), http.StatusUnauthorized, "")
		})
	}
}
