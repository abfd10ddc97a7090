package proxy_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func recorded(t *testing.T, point *pdptest.Recorder) *rig {
	t.Helper()
	return start(t, setup{wrap: func(pep.Decider) pep.Decider { return point }})
}

func failure(id string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32603,"message":"no"}}`
}

func TestResultComesWithItsCall(t *testing.T) {
	point := new(pdptest.Recorder)
	r := recorded(t, point)
	pass(r.client, r.server, call("1", "get", `{"id":9007199254740993}`))
	pass(r.client, r.server, call("2", "get", `{"id":2}`))
	pass(r.server, r.client, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`)
	point.Expect(t, "message")
	pass(r.server, r.client, failure("2"))
	point.Expect(t, `message get {"id":2} d2 failed`, "d2 error")
	pass(r.server, r.client, reply("1", "{}"))
	point.Expect(t, `tool get {"id":9007199254740993} d1`, "d1 ok")

	pass(r.client, r.server, call("3", "get", `{"id":3}`))
	pass(r.client, r.server, cancellation("3"))
	point.Expect(t, "d3 cancelled")
	pass(r.server, r.client, reply("3", text("late")))
	point.Expect(t, `tool get {"id":3} d3`)
}

func TestLargeArgumentsComeBackOnlyIfWanted(t *testing.T) {
	args := `{"text":"` + strings.Repeat("a", 64<<10) + `"}`
	for wanted, want := range map[bool]string{false: "tool put d1", true: "tool put " + args + " d1"} {
		point := &pdptest.Recorder{WantsArgs: wanted}
		r := recorded(t, point)
		pass(r.client, r.server, call("1", "put", args))
		pass(r.server, r.client, reply("1", text("done")))
		point.Expect(t, want, "d1 ok")
	}
}

func TestOneIDCannotLendAResultToAnotherCall(t *testing.T) {
	point := &pdptest.Recorder{WantsArgs: true}
	r := recorded(t, point)
	pass(r.client, r.server, call("1", "get", `{"id":1}`))
	r.client.send(call("1", "get", `{"id":2}`))
	r.client.expectParts("which call a result is from")
	pass(r.server, r.client, reply("1", text("done")))
	point.Expect(t, "d2 error", `tool get {"id":1} d1`, "d1 ok")
	pass(r.client, r.server, call("1", "get", `{"id":2}`))

	pass(r.client, r.server, call("9007199254740993", "get", `{"id":3}`))
	r.client.send(call("9007199254740992", "get", `{"id":4}`))
	r.client.expectParts("which call a result is from")
}

func TestTaskResultComesWithItsCall(t *testing.T) {
	point := new(pdptest.Recorder)
	r := recorded(t, point)
	pass(r.client, r.server, call("1", "get", `{"id":1}`))
	pass(r.server, r.client, reply("1", `{"task":{"taskId":"t","status":"working"}}`))
	point.Expect(t, "tool get", "d1 ok")
	for _, test := range [][3]string{
		{"tasks/get", reply("2", `{"taskId":"t","status":"working"}`), "tool get"},
		{"tasks/get", failure("2"), "message get"},
		{"tasks/get", reply("2", `{"taskId":"t","status":"completed","result":{"content":[]}}`), `tool get {"id":1} d1`},
		{"tasks/get", reply("2", `{"taskId":"t","status":"failed","error":{"code":1}}`), `tool get {"id":1} d1 failed`},
		{"tasks/result", reply("2", text("done")), `tool get {"id":1} d1`},
		{"tasks/result", failure("2"), `message get {"id":1} d1 failed`},
	} {
		pass(r.client, r.server, request("2", test[0], `{"taskId":"t"}`))
		pass(r.server, r.client, test[1])
		point.Expect(t, test[2])
	}
}

func TestWaitingDecisionHoldsUpNothing(t *testing.T) {
	release := make(chan struct{})
	r := recorded(t, &pdptest.Recorder{Before: func(r *pb.DecideRequest) {
		if r.Tool == "refund" {
			<-release
		}
	}})
	pass(r.client, r.server, call("1", "get", "{}"))
	r.client.send(call("2", "refund", "{}"))
	pass(r.client, r.server, call("3", "get", "{}"))
	pass(r.server, r.client, reply("1", text("done")))
	r.stdin.Close() // a client that has sent all still gets its call run
	close(release)
	r.server.expect(call("2", "refund", "{}"))
}

func TestMergedResultHasEachRequestsOwnClaimsAndContext(t *testing.T) {
	seen := make(chan string, 10)
	point := &pdptest.Recorder{Before: func(r *pb.DecideRequest) {
		if r.Tool != "" {
			seen <- r.Principal.GetClaimsJson() + r.ContextJson
		}
	}}
	org := func(ctx context.Context) string { return ctx.Value(callerKey{}).(string) }
	guard := pep.New(point, pep.WithContext(func(ctx context.Context) map[string]any { return map[string]any{"region": org(ctx)} }),
		pep.WithPrincipal(func(ctx context.Context) *pb.Principal {
			return &pb.Principal{Id: "a", ClaimsJson: `{"org":"` + org(ctx) + `"}`}
		}))
	m := newMock(t)
	m.Name = "shop"
	p, err := proxy.Merge(guard, []proxy.Server{m.Server}, proxy.Options{})
	check(t, err)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, r.Header.Get("Caller"))))
	}))
	t.Cleanup(web.Close)
	t.Cleanup(p.Close)
	s := &stage{Proxy: p, t: t, url: web.URL}
	own := s.session(m, "first")

	// The token is refreshed while a call runs.
	slow := s.post(call("1", "shop__get", `{"id":1}`), append(own, "Caller", "second")...)
	running := m.post(`"id":1}`)
	quick := s.post(call("2", "shop__get", `{"id":2}`), append(own, "Caller", "third")...)
	m.post(`"id":2}`).result(text("done"))
	quick.status(200)
	point.Expect(t, `tool get {"id":2} d2`, "d2 ok")
	running.result(text("done"))
	slow.status(200)
	point.Expect(t, `tool get {"id":1} d1`, "d1 ok")
	for _, name := range []string{"second", "third", "third", "second"} {
		if got, want := <-seen, `{"org":"`+name+`"}{"region":"`+name+`"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
