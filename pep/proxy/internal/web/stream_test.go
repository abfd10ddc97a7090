package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

func TestSlowAnswerHasHeartbeatsIfItsClientTakesEvents(t *testing.T) {
	const answer = `{"jsonrpc":"2.0","id":1,"result":{}}`
	for accept, want := range map[string]string{eventStream: ":\n\n:\n\nevent: message\ndata: " + answer + "\n\n", "application/json": answer} {
		synctest.Test(t, func(t *testing.T) {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
			r.Header.Set("Accept", accept)
			s := newStream(w, r, share.Account{})
			time.AfterFunc(31*time.Second, func() { _ = s.offer(rpc.Success([]byte("1"), []byte("{}"))) })
			m, _ := s.next(nil)
			s.end(http.StatusOK, m.Text)
			if w.Body.String() != want {
				t.Errorf("got %q, want %q", w.Body, want)
			}
		})
	}
}

func TestStreamsHoldOnlySoManyBytes(t *testing.T) {
	unread := share.New(150_000).Of("")
	large := rpc.Success([]byte("1"), rawjson.Quote(strings.Repeat("x", 100_000)))
	offer := func(m rpc.Message, fits bool) (*stream, rpc.Message) {
		t.Helper()
		s := newStream(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil), unread)
		err := s.offer(m)
		got, _ := s.next(nil)
		if (err == nil) != fits || got.Failed() == fits || string(got.ID) != "1" {
			t.Fatalf("got %.200s, %v", got.Text, err)
		}
		return s, got
	}
	first, m := offer(large, true)
	offer(large, false)
	offer(rpc.Success([]byte("1"), []byte("{}")), true)
	first.pass(m)
	second, _ := offer(large, true)
	second.close()
	offer(large, true)
}
