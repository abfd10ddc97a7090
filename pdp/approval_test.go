package pdp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// withState runs a test on each engine, with a new state in the folder "state".
func withState(t *testing.T, settings string, test func(t *testing.T, p *pdp.PDP, engine pdp.Engine)) {
	t.Helper()
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			enterTempDir(t)
			create(t, "rules.yaml", settings)
			if engine == pdp.EngineOPA { // the store knows nothing of the engine
				t.Setenv("PDP_TEST_STATE", pgtest.URL(t))
			}
			test(t, open(t, "rules.yaml", engine, pdp.WithState(place())), engine)
		})
	}
}

// place is that of the test's state.
func place() string {
	if url, set := os.LookupEnv("PDP_TEST_STATE"); set {
		return url
	}
	return "state"
}

// operator has a store of its own, as another process would.
func operator(t *testing.T, name string) *pdp.Admin {
	t.Helper()
	a, err := pdp.OpenAdmin(place(), name)
	must(t, err)
	t.Cleanup(func() { must(t, a.Close()) })
	return a
}

func approve(t *testing.T, a *pdp.Admin, id string) {
	t.Helper()
	_, err := a.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: true})
	must(t, err)
}

func approvals(t *testing.T, a *pdp.Admin, request *pb.ListApprovalsRequest) (all []*pb.Approval) {
	t.Helper()
	stream, err := a.ListApprovals(t.Context(), request)
	must(t, err)
	for {
		next, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		all = append(all, next.GetApproval())
	}
}

func by(caller string, request *pb.DecideRequest) *pb.DecideRequest {
	request.Principal = &pb.Principal{Id: caller}
	return request
}

// hold asks, and waits in the background. The result is an outcome or an error.
func hold(ctx context.Context, t *testing.T, p *pdp.PDP, request *pb.DecideRequest) (id string, result <-chan string) {
	t.Helper()
	id, done := decide(t, p, request).GetApprovalId(), make(chan string, 1)
	go func() {
		if response, err := p.AwaitApproval(ctx, &pb.AwaitApprovalRequest{ApprovalId: id, Call: request}); err != nil {
			done <- status.Code(err).String()
		} else {
			done <- outcome(response.GetDecision()) + ": " + response.GetDecision().GetMessage()
		}
	}()
	return id, done
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("got %q, want %q in it", got, part)
		}
	}
}

const (
	patient  = "approval: {timeout_seconds: 600, hold_seconds: 600, valid_seconds: 600}\n"
	sendAsks = patient + "tools: {send: {mode: ask}, post: {mode: ask}, echo: {}}\n"
)

func TestApprovalIsBoundAndSingleUse(t *testing.T) {
	withState(t, sendAsks, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		const args = `{"to":"a","n":9007199254740993}`
		id := expect(t, p, by("a1", call("send", args)), "ask tool.ask").GetApprovalId()
		approve(t, operator(t, "ops"), id)
		for _, other := range []*pb.DecideRequest{
			by("a2", call("send", args)), call("send", args), by("a1", call("post", args)),
			by("a1", call("send", `{"to":"a","n":9007199254740992}`)),
			by("a1", &pb.DecideRequest{Tool: "send", ArgsJson: args, Server: "other"}),
			by("a1", &pb.DecideRequest{Tool: "send", ArgsJson: args, Cwd: "other"}),
		} {
			expect(t, p, other, "ask tool.ask")
		}
		d := expect(t, p, by("a1", call("send", `{ "n":9007199254740993, "to":"a" }`)), "allow approval.approved")
		if d.GetApprovalId() != id || fmt.Sprint(d.GetApprovers()) != "[ops]" {
			t.Errorf("the decision names %s and %v", d.GetApprovalId(), d.GetApprovers())
		}
		expect(t, p, by("a1", call("send", args)), "ask tool.ask")
	})
}

func TestRacingUsesOfOneApproval(t *testing.T) {
	withState(t, sendAsks, func(t *testing.T, p *pdp.PDP, engine pdp.Engine) {
		approve(t, operator(t, "ops"), decide(t, p, call("send", "{}")).GetApprovalId())
		points := []*pdp.PDP{p, open(t, "rules.yaml", engine, pdp.WithState(place())), open(t, "rules.yaml", engine, pdp.WithState(place()))}
		want := map[string]int{"allow approval.approved": 1, "ask tool.ask": 99}
		if diff := cmp.Diff(want, race(t, points, 100, call("send", "{}"))); diff != "" {
			t.Error(diff)
		}
	})
}

// race makes one call many times at once, and counts the outcomes.
func race(t *testing.T, points []*pdp.PDP, calls int, request *pb.DecideRequest) map[string]int {
	t.Helper()
	var callers sync.WaitGroup
	outcomes := make([]string, calls)
	for i := range calls {
		callers.Go(func() {
			d, _ := points[i%len(points)].Decide(t.Context(), request) // an error counts as an empty outcome
			outcomes[i] = outcome(d)
		})
	}
	callers.Wait()
	counts := map[string]int{}
	for _, o := range outcomes {
		counts[o]++
	}
	return counts
}

func TestHeldCallsDoNotStallOthers(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", patient+"tools: {send: {mode: ask}, echo: {}, search: {rate_limit: 5/day}}")
	p, ops := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place())), operator(t, "ops")
	ctx, cancel := context.WithCancel(t.Context())
	ids, results := make([]string, 1000), make([]<-chan string, 1000)
	for i := range ids {
		ids[i], results[i] = hold(ctx, t, p, call("send", fmt.Sprintf(`{"n":%d}`, i)))
	}
	expect(t, p, call("echo", "{}"), "allow tool.auto")
	expect(t, p, call("search", "{}"), "allow tool.auto")
	approve(t, ops, ids[0])
	wantParts(t, <-results[0], "allow approval.approved")
	if pending := approvals(t, ops, nil); len(pending) != 999 {
		t.Errorf("%d are pending, want 999", len(pending))
	}
	cancel()
	for _, result := range results[1:] {
		wantParts(t, <-result, "Canceled")
	}
}

func TestEndsOfAHeldCall(t *testing.T) {
	withState(t, sendAsks, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		ops := operator(t, "ops")
		id, result := hold(t.Context(), t, p, call("send", "{}"))
		_, err := ops.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Comment: "Use the draft folder."})
		must(t, err)
		wantParts(t, <-result, "deny approval.denied", "Use the draft folder.")

		ctx, cancel := context.WithCancel(t.Context())
		id, result = hold(ctx, t, p, call("send", "{}"))
		cancel()
		wantParts(t, <-result, "Canceled")
		_, err = ops.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: true})
		wantParts(t, fmt.Sprint(err), codes.FailedPrecondition.String(), "cancelled")

		id, result = hold(t.Context(), t, p, call("send", "{}"))
		_, err = ops.SwitchTool(t.Context(), &pb.SwitchToolRequest{Tool: "send"})
		must(t, err)
		approve(t, ops, id)
		wantParts(t, <-result, "deny tool.disabled")
	})
}

func TestTimeoutAndRetry(t *testing.T) {
	enterTempDir(t)
	const tools = "\ntools: {send: {mode: ask}}"
	files{"short.yaml": "approval: {timeout_seconds: 1}" + tools, "long.yaml": "approval: {timeout_seconds: 600, hold_seconds: 1}" + tools}.create(t)
	short, long := open(t, "short.yaml", pdp.EngineCompiled, pdp.WithState(place())), open(t, "long.yaml", pdp.EngineCompiled, pdp.WithState(place()))
	ops := operator(t, "ops")
	lapsed, timedOut := hold(t.Context(), t, short, call("send", `{"n":1}`))
	id, pending := hold(t.Context(), t, long, call("send", `{"n":2}`))
	wantParts(t, <-timedOut, "deny approval.timeout", "within 1 s", "interlock approvals watch")
	wantParts(t, approvals(t, ops, &pb.ListApprovalsRequest{Id: lapsed})[0].GetState(), "timeout")
	wantParts(t, <-pending, "ask tool.ask", "pending", "Retry")
	if again := decide(t, long, call("send", `{"n":2}`)).GetApprovalId(); again != id {
		t.Errorf("the retry asks under %s, not %s", again, id)
	}
	approve(t, ops, id)
	expect(t, long, call("send", `{"n":2}`), "allow approval.approved")
}

func TestChangeAfterTheApprovalWins(t *testing.T) {
	const settings = patient + "allowed_dirs: [.]\ntools: {write_file: {mode: ask}}\n"
	withState(t, settings, func(t *testing.T, p *pdp.PDP, engine pdp.Engine) {
		write := call("write_file", `{"path":"a.txt","content":""}`)
		approve(t, operator(t, "ops"), decide(t, p, write).GetApprovalId())
		create(t, "tight.yaml", settings+"forbidden_dirs: [a.txt]")
		expect(t, open(t, "tight.yaml", engine, pdp.WithState(place())), write, "deny path.forbidden")
		create(t, "a.txt", "")
		expect(t, p, write, "ask file.overwrite,tool.ask")
	})
}

func TestAnApprovalEndsWhenItsCallIsAskedAboutAgain(t *testing.T) {
	withState(t, patient+"allowed_dirs: [.]\ntools: {write_file: {mode: ask}}\n", func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		ops, write := operator(t, "ops"), call("write_file", `{"path":"a.txt","content":""}`)
		first, result := hold(t.Context(), t, p, write)
		create(t, "a.txt", "")
		approve(t, ops, first)
		for len(approvals(t, ops, nil)) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		approve(t, ops, approvals(t, ops, nil)[0].GetId())
		wantParts(t, <-result, "allow")
		stream, err := ops.ListApprovals(t.Context(), &pb.ListApprovalsRequest{Id: first})
		must(t, err)
		ended, err := stream.Recv()
		must(t, err)
		wantParts(t, ended.GetStanding().GetStory(), "Approved by ops.", "another question")
	})
}

func TestTwoApprovers(t *testing.T) {
	withState(t, patient+"tools: {send: {mode: ask, approvers: 2}}", func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		request := by("author", call("send", "{}"))
		id, first, second := decide(t, p, request).GetApprovalId(), operator(t, "first"), operator(t, "second")
		approve(t, first, id)
		for who, grant := range map[*pdp.Admin]*durationpb.Duration{first: nil, operator(t, "author"): nil, second: durationpb.New(time.Hour)} {
			_, err := who.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: true, Grant: grant})
			wantParts(t, fmt.Sprint(err), codes.PermissionDenied.String(), "two approvers")
		}
		expect(t, p, request, "ask tool.ask")
		approve(t, second, id)
		wantParts(t, expect(t, p, request, "allow approval.approved").GetReason(), "first and second")
	})
}

func TestGrant(t *testing.T) {
	withState(t, patient+"allowed_dirs: [work]", func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		remove := func(caller, path string) *pb.DecideRequest {
			return by(caller, call("delete_file", `{"path":"`+path+`"}`))
		}
		id, ops := decide(t, p, remove("a1", "work/a")).GetApprovalId(), operator(t, "ops")
		_, err := ops.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: true, Grant: durationpb.New(10 * time.Minute)})
		must(t, err)
		expect(t, p, remove("a1", "work/a"), "allow approval.approved")
		expect(t, p, remove("a1", "work/b"), "allow approval.granted")
		expect(t, p, remove("a1", "other"), "deny path.outside")
		expect(t, p, remove("a2", "work/b"), "ask tool.ask")
		for _, enabled := range []bool{false, true} {
			_, err = ops.SwitchTool(t.Context(), &pb.SwitchToolRequest{Tool: "delete_file", Enabled: enabled})
			must(t, err)
		}
		expect(t, p, remove("a1", "work/b"), "ask tool.ask")
	})
}

func TestApproverSeesTheCallWithoutItsSecrets(t *testing.T) {
	withState(t, sendAsks, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		secret := "ghp_" + strings.Repeat("aB3x", 9)
		d := decide(t, p, by("a1", call("send", `{"body":"the key is `+secret+`","password":"c0rrect-Horse9","n":12345678901234567890}`)))
		shown := fmt.Sprint(approvals(t, operator(t, "ops"), nil))
		wantParts(t, shown, "a1", "send", "the key is", "12345678901234567890", "tool.ask", "medium", d.GetId())
		if strings.Contains(shown, secret) || strings.Contains(shown, "c0rrect-Horse9") {
			t.Errorf("a secret is in %s", shown)
		}
	})
}

func TestClientAnswersOnlyWhereThePolicyLetsIt(t *testing.T) {
	const tools = "\ntools: {send: {mode: ask}, pay: {mode: ask, approvers: 2}}"
	withState(t, "approval: {elicitation: true}"+tools, func(t *testing.T, p *pdp.PDP, engine pdp.Engine) {
		create(t, "plain.yaml", tools)
		answer := func(d *pb.DecideResponse) error {
			_, err := p.AnswerPrompt(t.Context(), &pb.AnswerPromptRequest{ApprovalId: d.GetApprovalId(), Approve: true})
			return err
		}
		for _, d := range []*pb.DecideResponse{
			decide(t, open(t, "plain.yaml", engine, pdp.WithState(place())), call("send", `{"n":1}`)), decide(t, p, call("pay", "{}")),
		} {
			if status.Code(answer(d)) != codes.PermissionDenied || d.GetApprovalPrompt() != "" {
				t.Errorf("the client may answer %v", d)
			}
		}
		request := call("send", `{"to":"a\u202eb"}`)
		d := decide(t, p, request)
		wantParts(t, d.GetApprovalPrompt(), "send", `a\u202eb`)
		must(t, answer(d))
		expect(t, p, request, "allow approval.approved")
	})
}
