package identity

import (
	"os"
	"strings"
	"testing"
)

func TestTokenFileReloads(t *testing.T) {
	const next, admin = "fedcba9876543210", "an-operators-own-token"
	log, path := captureLog(t), file(t, "ci "+secret)
	d := authenticator(t, Options{Tokens: path, Reserved: func(token string) bool { return token == admin }})
	for _, c := range []struct{ text, admitted string }{
		{"ci " + secret + "\nci " + next, secret + next},
		{"ci " + next, next},
		{"ci " + secret + "\n" + next, secret}, // a broken line keeps no earlier token alive
		{"ci " + admin, ""},
		{"", ""},
		{"ci " + next, next},
	} {
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, token := range []string{secret, next, admin} {
			status := map[bool]int{true: 200, false: 401}[strings.Contains(c.admitted, token)]
			expect(t, c.text+": "+token, send(d, "POST /mcp", "Authorization: Bearer "+token), status, "ci[] []")
		}
	}
	if text := log.String(); !strings.Contains(text, "tokens:2") || strings.Contains(text, next) || strings.Contains(text, admin) {
		t.Errorf("the log must name the line and no token:\n%s", text)
	}
}

func TestOneCallerCannotOpenAllRequests(t *testing.T) {
	d := authenticator(t, Options{Tokens: file(t, "greedy "+secret+"\nother "+secret+"2"), Open: []string{"/healthz"}})
	d.requests.Of("greedy").Take(maxRequests - 1)
	for range 2 {
		expect(t, "its last", send(d, "POST /mcp", "Authorization: Bearer "+secret), 200, "greedy[] []")
	}
	d.requests.Of("greedy").Take(1)
	expect(t, "one more", send(d, "POST /mcp", "Authorization: Bearer "+secret), 503, "")
	expect(t, "another caller", send(d, "POST /mcp", "Authorization: Bearer "+secret+"2"), 200, "other[] []")
	expect(t, "a probe", send(d, "GET /healthz"), 200, "[] []")
}
