package login

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/logintest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), logintest.Secret) {
		t.Errorf("got %v, want %q and no secret", err, want)
	}
}

// A rig is a user with a store, and a hosted server.
type rig struct {
	*logintest.Host
	t       *testing.T
	store   Store
	account Account
	links   []string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	host := logintest.New(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	return &rig{Host: host, t: t, store: Store(filepath.Join(t.TempDir(), "logins")), account: Account{URL: host.URL}}
}

func (r *rig) signIn(client Client) error {
	return r.store.SignIn(r.t.Context(), r.account, Options{Client: client, Show: func(link string, _ []string) <-chan string {
		r.links = append(r.links, link)
		check(r.t, logintest.Visit(link))
		return nil
	}})
}

func TestUnfitMetadataOpensNothing(t *testing.T) {
	type members = map[string]any
	for _, c := range []struct {
		resource, issuer members
		want             string
	}{
		{members{"resource": "https://bank.example/mcp"}, nil, "meant for another"},
		{members{"authorization_servers": []string{}}, nil, "names no authorization server"},
		{members{"authorization_servers": []string{"http://login.example"}}, nil, "in the clear"},
		{members{"authorization_servers": []string{"file:///etc"}}, nil, "must start with https://"},
		{nil, members{"issuer": "https://honest.example"}, "another issuer"},
		{nil, members{"authorization_endpoint": "javascript:alert(1)"}, "must start with https://"},
		{nil, members{"authorization_endpoint": "vscode://localhost/run"}, "must start with https://"},
		{nil, members{"authorization_endpoint": "--new-window"}, "must start with https://"},
		{nil, members{"authorization_endpoint": "https://honest.example@login.example/"}, "no user"},
		{nil, members{"token_endpoint": "http://login.example/token"}, "in the clear"},
		{nil, members{"revocation_endpoint": "http://localhost.example/revoke"}, "in the clear"},
		{nil, members{"code_challenge_methods_supported": []string{"plain"}}, "PKCE"},
		{nil, members{"registration_endpoint": ""}, "--client-id"},
	} {
		r := newRig(t)
		r.Set(func(s *logintest.Settings) { s.Resource, s.Metadata = c.resource, c.issuer })
		wantError(t, r.signIn(Client{}), c.want)
		if len(r.links)+r.Count("/token") > 0 {
			t.Errorf("%s: the sign-in went on", c.want)
		}
	}
}

func TestChallengesAsServersWriteThem(t *testing.T) {
	for header, want := range map[string]string{
		`Bearer realm="", resource_metadata="https://m", scope="a b"`: "&{https://m [a b]}",
		`Basic realm="x", bearer scope="a", error_description=""`:     "&{ [a]}",
		``:                "&{ []}",
		`Basic realm="x"`: "<nil>",
	} {
		response := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {header}}}
		if got := fmt.Sprint(challengeIn(response)); got != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
}

func TestOnlyAServerOnThisMachineLeadsToIt(t *testing.T) {
	for _, address := range []string{"http://127.0.0.1:1/", "https://LOCALHOST/", "http://[::1]/"} {
		wantError(t, Account{URL: "https://mcp.example/"}.check(address), "this machine")
		check(t, Account{URL: "http://localhost/"}.check(address))
	}
}

func TestAResourceCoversTheURLsBelowIt(t *testing.T) {
	server, err := parse("https://mcp.example/team/mcp?v=1")
	check(t, err)
	for resource, want := range map[string]bool{
		"https://MCP.example:443": true, "https://mcp.example/team/": true, "https://mcp.example/team/mcp/": true, "https://mcp.example/team/mcp?v=1": true,
		"https://mcp.example/te": false, "https://mcp.example/team/mcp/a": false, "https://mcp.example/team/mcp?v=2": false, "https://mcp.example:8443": false, "": false,
	} {
		if covers(resource, server) != want {
			t.Errorf("%q: want %t", resource, want)
		}
	}
}

func TestAnswersOfTheIssuerShowNoSecret(t *testing.T) {
	for path, status := range map[string]int{"/register": http.StatusCreated, "/token": http.StatusBadGateway} {
		r := newRig(t)
		r.Set(func(s *logintest.Settings) {
			s.Before = func(w http.ResponseWriter, request *http.Request) bool {
				if request.URL.Path == path {
					http.Error(w, logintest.Secret, status)
				}
				return request.URL.Path == path
			}
		})
		wantError(t, r.signIn(Client{}), "")
	}
}

func TestAGivenClientGoesToNoOtherIssuer(t *testing.T) {
	r, other := newRig(t), newRig(t)
	check(t, r.signIn(Client{ID: "robot", Secret: logintest.Secret, Machine: true}))
	check(t, r.signIn(Client{}))
	if got := r.Count("client_credentials"); got != 2 {
		t.Errorf("the client signed in %d times", got)
	}
	r.Set(func(s *logintest.Settings) {
		s.Resource = map[string]any{"authorization_servers": []string{other.Issuer}}
	})
	wantError(t, r.signIn(Client{}), "the client is for")
	wantError(t, r.signIn(Client{ID: "robot", Secret: logintest.Secret, Machine: true}), "the client is for")
	if other.Count("/token") > 0 {
		t.Error("the other issuer got the secret")
	}
	check(t, r.call(r.store.Keeper(r.account, false)))
}

// The Python SDK's authorization server offers both methods, but finds a client only by the form.
func TestAnIssuerThatReadsOnlyTheForm(t *testing.T) {
	for name, client := range map[string]Client{"registered": {}, "given": {ID: "robot", Secret: logintest.Secret}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Set(func(s *logintest.Settings) {
				s.Metadata = map[string]any{"token_endpoint_auth_methods_supported": []string{byPost, byBasic}}
				s.Before = readOnlyTheForm()
			})
			check(t, r.signIn(client))
			r.Expire(false)
			check(t, r.call(r.store.Keeper(r.account, false)))
		})
	}
}

func readOnlyTheForm() func(http.ResponseWriter, *http.Request) bool {
	registered := struct {
		Method string `json:"token_endpoint_auth_method"`
	}{byPost}
	return func(w http.ResponseWriter, request *http.Request) bool {
		w.Header().Set("Content-Type", "application/json")
		switch path := request.URL.Path; {
		case path == "/register" && json.NewDecoder(request.Body).Decode(&registered) == nil:
			w.WriteHeader(http.StatusCreated)
			fmt.Fprintf(w, `{"client_id":"own","client_secret":%q,"token_endpoint_auth_method":%q}`, logintest.Secret, registered.Method)
		case path == "/token" && (registered.Method != byPost || request.Form.Get("client_secret") != logintest.Secret):
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client"}`)
		default:
			return false
		}
		return true
	}
}

func TestOnlyThisSignInsAnswerEndsTheWait(t *testing.T) {
	r, rejected := newRig(t), 0
	show := func(link string, _ []string) <-chan string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
		check(t, err)
		response, err := http.DefaultTransport.RoundTrip(request)
		check(t, err)
		defer response.Body.Close()
		answer := response.Header.Get("Location")
		forged := strings.NewReplacer("state=", "state=x", "code=", "code=x").Replace(answer)
		check(t, logintest.Visit(forged))
		typed := make(chan string, 2)
		typed <- forged
		typed <- " " + answer + "\r"
		return typed
	}
	check(t, r.store.SignIn(t.Context(), r.account, Options{Show: show, Reject: func() { rejected++ }}))
	if rejected != 1 {
		t.Errorf("%d lines were rejected", rejected)
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	curved, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	check(t, err)
	plain, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	sec1, err := x509.MarshalECPrivateKey(curved)
	check(t, err)
	pkcs8, err := x509.MarshalPKCS8PrivateKey(plain)
	check(t, err)
	block := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	for _, key := range []string{
		block("EC PARAMETERS", []byte{1}) + block("EC PRIVATE KEY", sec1),
		block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(plain)),
		strings.ReplaceAll(block("PRIVATE KEY", pkcs8), "\n", "\r\n"),
	} {
		_, err := Client{ID: "robot", Key: key}.assertion("https://login.example")
		check(t, err)
	}
	for _, key := range []string{logintest.Secret, block("ENCRYPTED PRIVATE KEY", pkcs8), block("EC PRIVATE KEY", nil)} {
		wantError(t, Client{ID: "robot", Key: key}.check(), "--client-key")
	}
}

func TestTheCommandHoldsNoKeyAndNothingForAShell(t *testing.T) {
	for _, c := range [][3]string{
		{"HTTPS://Mcp.Example:443/v1/mcp#top", "", "https://mcp.example/v1/mcp"},
		{"https://mcp.example", "ann", "--principal ann https://mcp.example/"},
		{"https://mcp.example/mcp?key=k", "", ""},
		{"https://mcp.example/s3cr3t/mcp", "", ""},
		{"https://mcp.example/$(id)", "", ""},
		{"https://mcp.example/mcp", "a; b", ""},
	} {
		account, err := NewAccount(c[0], c[1])
		check(t, err)
		if got := strings.TrimPrefix(account.Command(), "interlock login "); got != c[2] && (c[2] != "" || got != account.ID()) {
			t.Errorf("%s: got %s", c[0], got)
		}
	}
}

func TestOnlyTheUserReadsTheStore(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs modes")
	}
	r := newRig(t)
	check(t, r.signIn(Client{}))
	for path, want := range map[string]string{string(r.store): "drwx------", r.store.path(r.account.ID()): "-rw-------"} {
		info, err := os.Stat(path)
		check(t, err)
		if got := fmt.Sprint(info.Mode()); got != want {
			t.Errorf("%s has the mode %s", path, got)
		}
	}
}
