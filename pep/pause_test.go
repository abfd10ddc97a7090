package pep_test

import (
	"context"
	"sync"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func resuming(c pep.Call, state string) pep.Call {
	c.Resumes = &state
	return c
}

func TestAPausedCallIsApprovedOnce(t *testing.T) {
	pdptest.Each(t, sendAsks, func(t *testing.T, p *pdptest.Point) {
		guard, _ := newGuard(p)
		var answering sync.WaitGroup
		answering.Go(func() { p.AnswerNext(true) })
		d := guard.Check(t.Context(), call("send", "{}"))
		answering.Wait()
		for _, state := range []string{"one", ""} {
			guard.Pause(t.Context(), d, state)
			d = guard.With().Check(t.Context(), resuming(call("send", ""), state))
		}
		p.AwaitAllowed("send approval.approved ", "send approval.resumed ", "send approval.resumed ")

		guard.Pause(t.Context(), d, "last")
		p.Switch("send", false)
		p.AwaitHidden("send", true)
		wantRefusal(t, guard.Check(t.Context(), resuming(call("send", ""), "last")), pb.EffectDeny, "tool.disabled")
	})
}

func TestOnlyTheSameCallResumes(t *testing.T) {
	const args = `{"a":{"n":9007199254740993,"m":"é"},"b":1}`
	guard, _ := newGuard(pdptest.Embedded(t, `tools: {"*": {rate_limit: 1/day}}`))
	guards := []*pep.Guard{
		guard, guard.With(pep.WithServer("other")), guard.With(pep.WithRoot(t.TempDir())),
		guard.With(pep.WithPrincipal(func(context.Context) *pb.Principal { return &pb.Principal{Id: "other"} })),
	}
	d := guard.Check(t.Context(), call("pay", args))
	guard.Check(t.Context(), call("send", args))
	for _, other := range guards[1:] {
		other.Check(t.Context(), call("pay", args))
	}
	isNew := func(guard *pep.Guard, c pep.Call) {
		t.Helper()
		wantRefusal(t, guard.Check(t.Context(), c), pb.EffectDeny, "rate.limit")
	}

	guard.Pause(t.Context(), d, "s")
	for _, other := range guards[1:] {
		isNew(other, resuming(call("pay", args), "s"))
	}
	isNew(guard, call("pay", args))
	isNew(guard, resuming(call("pay", args), "made up"))
	isNew(guard, resuming(call("send", args), "s"))
	isNew(guard, resuming(call("pay", `{"a":{"n":9007199254740992,"m":"é"},"b":1}`), "s"))
	const reordered = `{"b":1, "a":{"m":"\u00e9","n":9007199254740993}}`
	d = guard.Check(t.Context(), resuming(call("pay", reordered), "s"))
	wantAllow(t, d, reordered)
	isNew(guard, resuming(call("pay", args), "s"))

	rounds := 1
	for ; d.Allowed && rounds < 100; rounds++ {
		guard.Pause(t.Context(), d, "s")
		d = guard.Check(t.Context(), resuming(call("pay", args), "s"))
	}
	if rounds != 16 {
		t.Errorf("the call had %d rounds, want 16", rounds)
	}
	guard.Pause(t.Context(), d, "refused")
	isNew(guard, resuming(call("pay", args), "refused"))
}
