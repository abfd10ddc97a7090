package pdp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// migrate moves the test's state to PostgreSQL.
func migrate(t *testing.T) {
	t.Helper()
	url := pgtest.URL(t)
	_, err := pdp.MigrateState(t.Context(), "state", url)
	must(t, err)
	t.Setenv("PDP_TEST_STATE", url)
}

func TestMigratedStateGoesOn(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", patient+`flows: {outbound: deny}
tools: {send: {mode: ask}, post: {mode: ask}, search: {rate_limit: 2/day}, inbox: {labels: [untrusted, private]}, mail: {outbound: true}, echo: {},
  pay: {after: echo, budget: {arg: n, limit: 1.5}}}`)
	p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()))
	ops, err := pdp.OpenAdmin(place(), "ops")
	must(t, err)
	approve(t, ops, decide(t, p, call("send", `{"n":1}`)).GetApprovalId())
	pending := decide(t, p, call("send", `{"n":2}`)).GetApprovalId()
	_, err = ops.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: decide(t, p, call("post", "{}")).GetApprovalId(), Approve: true, Grant: durationpb.New(1e12)})
	must(t, err)
	expect(t, p, call("search", "{}"), "allow tool.auto")
	expect(t, p, by("exposed", call("inbox", "{}")), "allow tool.auto")
	decide(t, p, call("a\x00b", "{}"))
	expect(t, p, result("echo", "{}"), "allow output.ok")
	expect(t, p, call("pay", `{"n":1}`), "allow tool.auto")
	_, err = ops.Stop(t.Context(), &pb.StopRequest{Caller: new("stopped")})
	must(t, err)
	_, err = ops.PutData(t.Context(), &pb.PutDataRequest{Path: "users/u1", ValueJson: "1"})
	must(t, err)
	must(t, p.Close())

	unused := pgtest.URL(t)
	_, err = pdp.MigrateState(t.Context(), "state", unused)
	wantParts(t, fmt.Sprint(err), "state.db is in use")
	before, chain := story(records(t, ops, nil)), verify(t, ops, "")
	must(t, ops.Close())
	migrate(t)
	_, err = pdp.MigrateState(t.Context(), "state", place())
	wantParts(t, fmt.Sprint(err), "in use already")
	_, err = pdp.MigrateState(t.Context(), "mistyped", unused)
	wantParts(t, fmt.Sprint(err), "no state to move")

	ops = operator(t, "ops")
	if diff := cmp.Diff(before, story(records(t, ops, nil))); diff != "" {
		t.Error(diff)
	}
	p = open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()))
	approve(t, ops, pending)
	for _, step := range []struct {
		call *pb.DecideRequest
		want string
	}{
		{call("send", `{"n":1}`), "allow approval.approved"}, {call("send", `{"n":1}`), "ask tool.ask"}, {call("send", `{"n":2}`), "allow approval.approved"},
		{call("post", `{"other":1}`), "allow approval.granted"}, {call("search", "{}"), "allow tool.auto"}, {call("search", "{}"), "deny rate.limit"},
		{call("mail", "{}"), "allow tool.auto"}, {by("exposed", call("mail", "{}")), "deny flow.private"},
		{call("pay", `{"n":0.6}`), "deny tool.budget"}, {call("pay", `{"n":0.5}`), "allow tool.auto"}, {by("stopped", call("echo", "{}")), halted},
	} {
		expect(t, p, step.call, step.want)
	}
	if data, err := ops.GetData(t.Context(), &pb.GetDataRequest{Path: "users"}); data.GetValueJson() != `{"u1":1}` {
		t.Errorf("the live data is %v (%v)", data, err)
	}
	must(t, p.Close())
	if result := verify(t, ops, chain.GetHead()); result.GetFault() != "" || result.GetRecords() != chain.GetRecords()+12 {
		t.Errorf("verifying gives %v", result)
	}
}

// Each folder has the state that one history left in an earlier format, and the hash
// that `interlock audit verify` printed. Never write them again: add a folder.
func TestStatesOfEarlierFormatsOpen(t *testing.T) {
	stored, err := filepath.Abs("testdata/states")
	must(t, err)
	formats, err := os.ReadDir(stored)
	if err != nil || len(formats) == 0 {
		t.Fatalf("got %v, %v", formats, err)
	}
	for _, format := range formats {
		t.Run(format.Name(), func(t *testing.T) {
			enterTempDir(t)
			must(t, os.CopyFS("state", os.DirFS(filepath.Join(stored, format.Name()))))
			head, err := os.ReadFile("state/head.txt")
			must(t, err)
			isWhole := func(t *testing.T) {
				ops := operator(t, "ops")
				if result := verify(t, ops, strings.TrimSpace(string(head))); result.GetFault() != "" {
					t.Error(result)
				}
				want := []string{"allow echo tool.auto", "ask send tool.ask", "approve send root", "allow send approval.approved root", "disable echo root", "look"}
				if diff := cmp.Diff(want, story(records(t, ops, nil))); diff != "" {
					t.Error(diff)
				}
				tools, errTools := ops.ListTools(t.Context(), new(pb.ListToolsRequest))
				revisions, errRevisions := ops.ListRevisions(t.Context(), new(pb.ListRevisionsRequest))
				wantParts(t, fmt.Sprint(tools, errTools), `"echo"`, `"root"`, "<nil>")
				wantParts(t, fmt.Sprint(revisions, errRevisions), "/srv/stored/rules.yaml", "<nil>")
				wantParts(t, fmt.Sprint(changes(t, ops, false)), "Looks.", "Looks, and more.")
			}
			t.Run("sqlite", isWhole)
			migrate(t)
			t.Run("postgres", isWhole)
		})
	}
}
