package httpapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOpenRequestsShareABudget(t *testing.T) {
	b := newBudget(150)
	// post returns a request's status. Meanwhile runs while that is open.
	post := func(meanwhile func()) int {
		w := httptest.NewRecorder()
		b.spend(func(w http.ResponseWriter, r *http.Request) {
			_, err := readBody(w, r)
			meanwhile()
			w.WriteHeader(statusOf(err))
		})(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", 100))))
		return w.Code
	}
	var second int
	first := post(func() { second = post(func() {}) })
	if third := post(func() {}); first != http.StatusOK || second != http.StatusServiceUnavailable || third != http.StatusOK {
		t.Errorf("got %d, %d beside it, and %d after it", first, second, third)
	}
}
