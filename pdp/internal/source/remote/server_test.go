package remote

import (
	"strings"
	"testing"
)

// No request is made.
func TestRoutes(t *testing.T) {
	for _, test := range []struct {
		url, token string
		verified   bool
		want       string
	}{
		{"https://bundles.invalid/b", "t", false, ""},
		{"http://localhost:1/b", "t", false, ""},
		{"http://[::1]:1/b", "t", false, ""},
		{"http://bundles.invalid/b", "", true, ""},
		{"http://bundles.invalid/b", "", false, "anyone on the way"},
		{"http://bundles.invalid/b", "t", true, "would show"},
		{"https://bundles.invalid/b", "Bearer t", false, "the token alone"},
	} {
		t.Setenv(tokenVariable, test.token)
		if _, err := newServer(test.url, test.verified); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
