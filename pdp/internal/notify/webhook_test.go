package notify

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/pdp/internal/actions"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestOnlyASignedAnswerNamesGroups(t *testing.T) {
	place, log := t.TempDir(), slog.New(slog.DiscardHandler)
	store, errStore := state.OpenAt(place, log, time.Now)
	records, errRecords := audit.Open(place, log)
	if err := errors.Join(errStore, errRecords); err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	defer records.Close()
	a := &pb.Approval{Id: "1", ApproversNeeded: 1, Validity: durationpb.New(time.Hour), Quorums: []*pb.Quorum{{Group: "finance", Needed: 1}}}
	if _, err := store.Commit(t.Context(), state.Claim{Ask: &state.Ask{Timeout: time.Hour, New: func() *pb.Approval { return a }}}); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		groups        string
		signed, fails bool
		want          string
	}{
		{`["finance"]`, false, true, pb.ApprovalPending},
		{`"finance"`, true, true, pb.ApprovalPending},
		{`["sales"]`, true, false, pb.ApprovalPending},
		{`["sales","Finance"]`, true, false, pb.ApprovalApproved},
	} {
		reply := `{"answer":"approve","approver":"day","groups":` + step.groups + `}`
		_, errAnswer := takeAnswer(t.Context(), &actions.Recorder{State: store, Audit: records, Log: log}, a.Id, step.signed, []byte(reply))
		if after, err := store.Approval(t.Context(), a.Id); after.GetState() != step.want || (errAnswer != nil) != step.fails {
			t.Errorf("%+v: got %v (%v, %v)", step, after, errAnswer, err)
		}
	}
}
