package identity

import (
	"fmt"
	"strings"
	"testing"
)

func TestClaimsOfAStaticToken(t *testing.T) {
	const token = "a-token-that-is-long-enough"
	for words, want := range map[string]string{
		"Claims=org_id:acme,home:https://a.example roles=dev\r": `{"org_id":"acme","home":"https://a.example"}`,
		"claims=org_id=acme":    "claims are KEY:VALUE",
		"claims=a:1 claims=a:2": "a key occurs twice",
	} {
		all := tokens{}
		err := addToken(all, "agent "+token+" "+words)
		if got := fmt.Sprint(all.Holder(token).GetClaimsJson(), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", words, got, want)
		}
	}
}
