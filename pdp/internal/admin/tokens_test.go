package admin

import (
	"fmt"
	"strings"
	"testing"
)

func TestGroupsOfAToken(t *testing.T) {
	const token = "a-token-that-is-long-enough"
	for words, want := range map[string]string{
		"groups=Finance,legal.eu role=approver\r": "{day approver [finance legal.eu]} <nil>",
		"GROUPS=finance":         "{day admin [finance]} <nil>",
		"groups=finance, legal":  "takes names of letters",
		"role=viewer role=admin": "may end in",
		"group=finance":          "may end in",
	} {
		all := NewTokens()
		err := all.addLine("Day " + token + " " + words)
		if got := fmt.Sprint(all.Holder(token), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", words, got, want)
		}
	}
}
