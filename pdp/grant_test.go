package pdp_test

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func grant(t *testing.T, a *pdp.Admin, id string) {
	t.Helper()
	_, err := a.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: true, Grant: durationpb.New(time.Hour)})
	must(t, err)
}

func TestAGrantAnswersOnlyWhatAsked(t *testing.T) {
	const rules = `package interlock
ask contains {"rule": "pay.large"} if input.args.large
ask contains {"rule": "pay.abroad"} if input.args.abroad
ask contains "a new payee" if input.args.fresh
ask contains "an urgent payment" if input.args.urgent
`
	for _, engine := range engines {
		enterTempDir(t)
		files{"policy/rules.yaml": patient + "tools: {pay: {}}", "policy/pay.rego": rules}.create(t)
		p, ops := open(t, "policy", engine, pdp.WithState(place())), operator(t, "ops")
		grant(t, ops, expect(t, p, call("pay", `{"large":1}`), "ask pay.large").GetApprovalId())
		expect(t, p, call("pay", `{"large":2}`), "allow approval.granted")
		expect(t, p, call("pay", `{"abroad":1}`), "ask pay.abroad")
		expect(t, p, call("pay", `{"large":1,"abroad":1}`), "ask pay.abroad,pay.large")

		grant(t, ops, expect(t, p, call("pay", `{"fresh":1}`), "ask rego.ask").GetApprovalId())
		answered := expect(t, p, call("pay", `{"fresh":2,"large":3}`), "allow approval.granted").GetApprovedRules()
		expect(t, p, call("pay", `{"urgent":1}`), "ask rego.ask")
		both := expect(t, p, call("pay", `{"fresh":1,"urgent":1}`), "ask rego.ask").GetApprovalId()
		wantParts(t, approvals(t, ops, &pb.ListApprovalsRequest{Id: both})[0].GetReason(), "a new payee; an urgent payment")

		for args, want := range map[string]string{`{"fresh":2}`: "allow approval.resumed", `{"urgent":2}`: "ask rego.ask"} {
			expect(t, p, &pb.DecideRequest{Tool: "pay", ArgsJson: args, Resumes: &pb.Resumption{ApprovedRules: answered}}, want)
		}
	}
}

func TestOnePersonIsOnePersonHoweverSpelt(t *testing.T) {
	withState(t, patient+"tools: {send: {mode: ask}, wire: {mode: ask, approvers: 2}}", func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		answer := func(name, id string, approve bool) string {
			a, err := pdp.OpenAdmin(place(), name)
			must(t, err)
			defer a.Close()
			_, err = a.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: approve})
			return fmt.Sprint(err)
		}
		own, other := by("alice@example.com", call("send", "{}")), by("agent", call("wire", "{}"))
		ownID, otherID := decide(t, p, own).GetApprovalId(), decide(t, p, other).GetApprovalId()
		wantParts(t, answer("alice@example.com", otherID, true), "<nil>")
		for _, name := range []string{"alice", "Alice", "ALICE@example.com", `CORP\alice`} {
			wantParts(t, answer(name, ownID, true), "PermissionDenied", "is the caller")
			wantParts(t, answer(name, otherID, true), "PermissionDenied", "has approved it already")
		}
		expect(t, p, own, "ask tool.ask")
		expect(t, p, other, "ask tool.ask")
		wantParts(t, answer("alicia", ownID, true), "<nil>")
		wantParts(t, answer("alice@example.org", otherID, true), "<nil>")
		expect(t, p, own, "allow approval.approved")
		expect(t, p, other, "allow approval.approved")

		wantParts(t, answer("alice", decide(t, p, own).GetApprovalId(), false), "<nil>")
		expect(t, p, own, "deny approval.denied")
	})
}

func TestAGrantFreesOnlyTheWaitingCallsThatItAnswers(t *testing.T) {
	const settings = "allowed_dirs: [.]\noverwrite: ask\ntools: {write_file: {mode: ask}, send: {mode: ask}}"
	withState(t, patient+settings, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		ops := operator(t, "ops")
		create(t, "old", "")
		write := func(caller, path string) *pb.DecideRequest {
			return by(caller, call("write_file", `{"path":"`+path+`","content":""}`))
		}
		var ids []string
		for _, request := range []*pb.DecideRequest{write("a", "1"), write("a", "2"), write("a", "old"), write("b", "1"), by("a", call("send", "{}"))} {
			ids = append(ids, decide(t, p, request).GetApprovalId())
		}
		waiting, result := hold(t.Context(), t, p, write("a", "3"))
		grant(t, ops, ids[0])
		wantParts(t, <-result, "allow approval.granted")
		var states []string
		for _, id := range append(ids, waiting) {
			a := approvals(t, ops, &pb.ListApprovalsRequest{Id: id})[0]
			states = append(states, a.State+a.LastDecision.GetEffect())
		}
		wantParts(t, fmt.Sprint(states), "[approved granted pending pending pending grantedallow]")

		for _, want := range []string{"<nil>", "NotFound"} {
			_, err := ops.EndGrant(t.Context(), &pb.EndGrantRequest{ApprovalId: ids[0]})
			wantParts(t, fmt.Sprint(err), want)
		}
		expect(t, p, write("a", "2"), "ask tool.ask")
	})
}
