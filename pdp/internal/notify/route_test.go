package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestNoticesGoToTheirGroups(t *testing.T) {
	paths := make(chan string, 10)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the test
		paths <- fmt.Sprint(r.URL.Path, " ", strings.Contains(string(body), "Needs: 2 of "))
	}))
	defer chat.Close()
	t.Setenv("INTERLOCK_SLACK_URL", chat.URL+"/all")
	t.Setenv("INTERLOCK_SLACK_URL_FINANCE_EU", chat.URL+"/finance")
	for groups, want := range map[string][]string{
		"": {"/all false"}, "finance-eu": {"/finance true"}, "legal Finance.EU sales": {"/all true", "/finance true"},
	} {
		a := new(pb.Approval)
		for group := range strings.FieldsSeq(groups) {
			a.Quorums = append(a.Quorums, &pb.Quorum{Group: group, Needed: 2})
		}
		send, err := builtIn("slack", nil)
		if err == nil {
			err = send(t.Context(), &pb.Notice{Approval: a})
		}
		var got []string
		for len(paths) > 0 {
			got = append(got, <-paths)
		}
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q (%v), want %q", groups, got, err, want)
		}
	}
	t.Setenv("INTERLOCK_SLACK_URL_LEGAL", "a-secret")
	if _, err := builtIn("slack", nil); fmt.Sprint(err) != "INTERLOCK_SLACK_URL_LEGAL must hold its http or https URL" {
		t.Errorf("got %v", err)
	}
}
