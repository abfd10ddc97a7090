package state

import (
	"log/slog"
	"testing"
	"time"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An idle process here never looks by itself, so only a call or a wait can make it.
func TestIdlenessDelaysNoCallAndNoApproval(t *testing.T) {
	f := newFixture(t, t.TempDir())
	idle, err := OpenStill(f.place)
	f.must(err)
	defer idle.Close()
	idle.now, idle.log = f.now, slog.New(slog.DiscardHandler)
	f.must(idle.startFeed(100 * 365 * 24 * time.Hour))
	_, stop := idle.SwitchSignals() // as each proxy does
	defer stop()

	f.do(func(a Action) error { return a.Switch(&pb.Switch{Tool: "send"}) })
	looked := *idle.looked.Load()
	f.must(idle.Fresh(t.Context(), looked))
	if len(idle.Switches().All) > 0 || idle.hasWaiters() {
		t.Error("the process looks for changes though it just has")
	}
	f.must(idle.Fresh(t.Context(), looked.Add(pollTime+1)))
	if len(idle.Switches().All) != 1 {
		t.Error("a call goes by old switches")
	}

	id := f.commit(ask("a")).Approval.Id
	signals, stop := idle.subscribe(id)
	defer stop()
	heard := func() bool { return len(signals) > 0 }
	f.eventually("the approval is heard of", heard)
	<-signals
	f.answer(Answer{ID: id, Approve: true})
	f.eventually("the answer is heard", heard)
}
