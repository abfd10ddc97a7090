package identity

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestTokensThatDoNotTellAll(t *testing.T) {
	p := newProvider(t)
	elsewhere := func(name string) claims { return claims{name: "src1"} }
	for name, c := range map[string]struct {
		rolesClaim string
		claims     claims
		want       string // the roles, or a part of the error
	}{
		"groups overflow":        {"groups", claims{"_claim_names": elsewhere("groups")}, "left the claim groups out"},
		"some groups are left":   {"groups", claims{"groups": []string{"a"}, "hasgroups": true}, "left the claim groups out"},
		"groups as roles":        {"", claims{"_claim_names": elsewhere("groups")}, "left the claim groups out"},
		"hasgroups":              {"", claims{"hasgroups": "true"}, "left the claim groups out"},
		"roles overflow":         {"", claims{"roles": []string{"a"}, "_claim_names": elsewhere("roles")}, "left the claim roles out"},
		"nested roles elsewhere": {"realm.roles", claims{"_claim_names": elsewhere("realm")}, "left the claim realm.roles out"},
		"bound by DPoP":          {"", claims{"cnf": claims{"jkt": "thumbprint"}}, "bound to a key"},
		"bound to a certificate": {"", claims{"cnf": claims{"x5t#S256": "thumbprint"}}, "bound to a key"},

		"app roles beside an overflow": {"", claims{"roles": []string{"dev"}, "_claim_names": elsewhere("groups")}, "[dev] <nil>"},
		"another claim elsewhere":      {"groups", claims{"groups": []string{"dev"}, "_claim_names": elsewhere("address")}, "[dev] <nil>"},
		"no groups":                    {"groups", claims{"hasgroups": false}, "[] <nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			c.claims["_claim_sources"] = claims{"src1": claims{"endpoint": p.url + "/groups"}}
			token := func() string { return strings.TrimPrefix(p.header(c.claims), "Authorization: Bearer ") }
			caller, err := authenticator(t, Options{Issuer: p.url, Audience: "gate", RolesClaim: c.rolesClaim}).Holder(t.Context(), token())
			if got := fmt.Sprint(caller.GetRoles(), err); !strings.Contains(got, c.want) {
				t.Errorf("for a caller, got %s, want %s", got, c.want)
			}

			signIn, err := NewSignIn(Client{Issuer: p.url, ID: "gate", RolesClaim: c.rolesClaim})
			if err != nil {
				t.Fatal(err)
			}
			address, secret, errStart := signIn.Start("http://localhost/")
			at, err := url.Parse(address)
			if errStart != nil || err != nil {
				t.Fatal(errStart, err)
			}
			c.claims["nonce"] = at.Query().Get("nonce")
			_, roles, err := signIn.Finish(t.Context(), "http://localhost/", secret, at.Query().Get("state"), token())
			if got := fmt.Sprint(roles, err); !strings.Contains(got, c.want) {
				t.Errorf("for a sign-in, got %s, want %s", got, c.want)
			}
		})
	}
}

func TestClaimsKeepEveryDigit(t *testing.T) {
	p := newProvider(t)
	token := strings.TrimPrefix(p.header(claims{"org_id": int64(9007199254740993)}), "Authorization: Bearer ")
	caller, err := authenticator(t, Options{Issuer: p.url, Audience: "gate"}).Holder(t.Context(), token)
	if !strings.Contains(caller.GetClaimsJson(), `"org_id":9007199254740993`) {
		t.Errorf("got %v (%v)", caller, err)
	}
}
