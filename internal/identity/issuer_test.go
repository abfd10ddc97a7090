package identity

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

type claims = map[string]any

// A provider is an issuer whose paths with the prefix in broken fail.
type provider struct {
	url    string
	key    ed25519.PrivateKey
	broken atomic.Value
	suffix atomic.Value // what it adds to its URL when it names itself
}

func newProvider(t *testing.T) *provider {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	p, handler := &provider{key: private}, &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: public, KeyID: "k", Algorithm: oidc.EdDSA}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if prefix, _ := p.broken.Load().(string); prefix != "" && strings.HasPrefix(r.URL.Path, prefix) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		if suffix, _ := p.suffix.Load().(string); suffix != "" && strings.HasPrefix(r.URL.Path, "/.well-known/") {
			fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, p.url+suffix, p.url+"/keys")
			return
		}
		if r.URL.Path == "/token" { // a code is the ID token that it stands for
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":"a","id_token":%q}`, r.FormValue("code"))
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	handler.SetIssuer(p.url)
	return p
}

func (p *provider) header(changes claims) string {
	all := claims{"iss": p.url, "aud": []string{"other", "gate"}, "sub": "agent", "exp": time.Now().Add(time.Minute).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	text, _ := json.Marshal(all)
	return "Authorization: Bearer " + oidctest.SignIDToken(p.key, "k", oidc.EdDSA, string(text))
}

func TestJWT(t *testing.T) {
	p, log := newProvider(t), captureLog(t)
	for name, c := range map[string]struct {
		rolesClaim string
		claims     claims
		want       string
	}{
		"plain":            {"", nil, "agent[] []"},
		"roles and scope":  {"", claims{"roles": []string{"a", "b"}, "scope": "x y"}, "agent[a b] [x y]"},
		"scp":              {"groups", claims{"roles": "no", "groups": "a", "scp": []string{"x"}}, "agent[a] [x]"},
		"nested roles":     {"realm_access.roles", claims{"realm_access": claims{"roles": []string{"a"}}}, "agent[a] []"},
		"a URL as a claim": {"https://example.com/roles", claims{"https://example.com/roles": []string{"a"}}, "agent[a] []"},
		"mistyped roles":   {claims: claims{"roles": []int{1}}},
		"expired":          {claims: claims{"exp": time.Now().Add(-time.Second).Unix()}},
		"no expiry":        {claims: claims{"exp": nil}},
		"not yet valid":    {claims: claims{"nbf": time.Now().Add(time.Hour).Unix()}},
		"other audience":   {claims: claims{"aud": "other"}},
		"no audience":      {claims: claims{"aud": nil}},
		"other issuer":     {claims: claims{"iss": "https://id.example.com"}},
		"no subject":       {claims: claims{"sub": nil}},
	} {
		status := map[bool]int{true: 200, false: 401}[c.want != ""]
		expect(t, name, send(authenticator(t, Options{Issuer: p.url, Audience: "gate", RolesClaim: c.rolesClaim}), "POST /mcp", p.header(c.claims)), status, c.want)
	}

	d := authenticator(t, Options{Issuer: p.url, Audience: "gate", Tokens: file(t, "ci "+secret)})
	expect(t, "a static token beside", send(d, "POST /mcp", "Authorization: Bearer "+secret), 200, "ci[] []")
	expect(t, "another key", send(d, "POST /mcp", newProvider(t).header(claims{"iss": p.url})), 401, "")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(p.header(nil), ".")[1] + "."
	expect(t, "unsigned", send(d, "POST /mcp", "Authorization: Bearer "+unsigned), 401, "")
	if !strings.Contains(log.String(), "expired") || strings.Contains(log.String(), "eyJ") {
		t.Errorf("the log must name the cause and no token:\n%s", log)
	}
}

func TestIssuerDownAndBack(t *testing.T) {
	captureLog(t)
	for _, broken := range []string{"/", "/keys"} {
		p := newProvider(t)
		p.broken.Store(broken)
		d := authenticator(t, Options{Issuer: p.url, Audience: "gate"})
		expect(t, broken+" is down", send(d, "POST /mcp", p.header(nil)), 503, "")
		p.broken.Store("")
		time.Sleep(retryAfter)
		expect(t, broken+" is back", send(d, "POST /mcp", p.header(nil)), 200, "agent[] []")
	}
}

func TestChallengeLeadsToTheIssuer(t *testing.T) {
	p := newProvider(t)
	for public, base := range map[string]string{"": "http://127.0.0.1:8080", "https://mcp.example.com/": "https://mcp.example.com"} {
		d := authenticator(t, Options{Issuer: p.url + "/", Audience: "gate", PublicURL: public})
		want := `Bearer realm="interlock", resource_metadata="` + base + `/.well-known/oauth-protected-resource/mcp"`
		if w := send(d, "POST /mcp"); w.Code != 401 || w.Header().Get("WWW-Authenticate") != want {
			t.Errorf("got %d %v, want 401 %s", w.Code, w.Header(), want)
		}
		for _, path := range []string{"", "/mcp"} {
			expect(t, "the metadata", send(d, "GET "+metadataPath+path), 200,
				`{"authorization_servers":["`+p.url+`"],"bearer_methods_supported":["header"],"resource":"`+base+path+"\"}\n")
		}
	}
}

func TestIssuersFinalSlashMayDiffer(t *testing.T) {
	log := captureLog(t)
	for _, c := range []struct {
		given, own string
		status     int
	}{{"", "/", 200}, {"/", "", 200}, {"/", "/", 200}, {"", "/tenant", 500}} {
		p := newProvider(t)
		p.suffix.Store(c.own)
		d := authenticator(t, Options{Issuer: p.url + c.given, Audience: "gate"})
		expect(t, fmt.Sprint(c), send(d, "POST /mcp", p.header(claims{"iss": p.url + c.own})), c.status, "agent[] []")
	}
	if !strings.Contains(log.String(), `/tenant\", not`) {
		t.Errorf("the log does not name the right URL:\n%s", log)
	}
}

func TestClientsAreToldWhichScopesToAskFor(t *testing.T) {
	d := authenticator(t, Options{Issuer: newProvider(t).url, Audience: "gate", Scopes: []string{"api://gate/use", "offline_access"}})
	if got := send(d, "POST /mcp").Header().Get("WWW-Authenticate"); !strings.HasSuffix(got, `, scope="api://gate/use offline_access"`) {
		t.Errorf("the challenge is %s", got)
	}
	if got := send(d, "GET "+metadataPath+"/mcp").Body.String(); !strings.Contains(got, `"scopes_supported":["api://gate/use","offline_access"]`) {
		t.Errorf("the metadata is %s", got)
	}
	// A challenge needs no word from the issuer.
	d = authenticator(t, Options{Issuer: "https://login.microsoftonline.com/tenant/v2.0", Audience: "gate", PublicURL: "https://mcp.example.com"})
	if got := send(d, "POST /mcp").Header().Get("WWW-Authenticate"); !strings.HasSuffix(got, `, scope="https://mcp.example.com/mcp/.default"`) {
		t.Errorf("for Entra, the challenge is %s", got)
	}
	if _, err := New(Options{Issuer: "https://id.example.com", Audience: "gate", Scopes: []string{`a"b`}}); err == nil {
		t.Error("a scope with a quote was taken")
	}
}

func TestEmailMustBeVerified(t *testing.T) {
	for _, c := range []struct {
		claims
		passes bool
	}{
		{claims{"email_verified": true}, true},
		{claims{"xms_edov": true}, true},
		{claims{"xms_edov": "1"}, true},
		{claims{"xms_edov": false}, false},
		{claims{"email_verified": false, "xms_edov": true}, false},
		{claims{}, false},
	} {
		c.claims["email"] = "ops@example.com"
		if _, err := nameIn(c.claims, "email"); (err == nil) != c.passes {
			t.Errorf("%v: %v", c.claims, err)
		}
	}
}
