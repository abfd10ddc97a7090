package pdp_test

import (
	"fmt"
	"testing"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestShadowRulesOnlyRecord(t *testing.T) {
	const settings = `shadow_rules: [path.forbidden, "path.p*", tool.deny, tool.disabled, "rate.*", input.length]
allowed_dirs: [work]
forbidden_dirs: ["**/.env"]
input: {max_length: 1}
tools: {read_file: {}, write_file: {}, delete_file: {}, drop: {mode: deny}, wipe: {enabled: false}, send: {rate_limit: 1/day}}`
	withState(t, settings, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		for _, c := range []struct {
			request      *pb.DecideRequest
			want, shadow string
		}{
			{call("read_file", `{"path":"work/a"}`), "allow tool.auto", " "},
			{call("read_file", `{"path":"work/.env"}`), "allow mode.shadow,tool.auto", "deny path.forbidden"},
			{call("read_file", `{"path":".env"}`), "deny path.outside", "deny path.forbidden"},
			{call("delete_file", `{"path":"work/.env"}`), "ask tool.ask", "deny path.forbidden"},
			{call("write_file", `{"path":"work/.mcp.json","content":""}`), "deny path.protected", " "},
			{call("drop", "{}"), "allow mode.shadow", "deny tool.deny"},
			{call("wipe", "{}"), "allow mode.shadow", "deny tool.disabled"},
			{call("other", "{}"), "deny tool.default", " "},
			{call("send", "{}"), "allow tool.auto", " "},
			{call("send", "{}"), "allow tool.auto", "deny rate.limit"},
			{&pb.DecideRequest{Stage: "input", Text: new("long")}, "allow input.ok,mode.shadow", "deny input.length"},
		} {
			if got := outcome(expect(t, p, c.request, c.want).GetShadow()); got != c.shadow {
				t.Errorf("%v: the shadow is %q, want %q", c.request, got, c.shadow)
			}
		}
		wantParts(t, decide(t, p, call("read_file", `{"path":"work/.env"}`)).GetArgsJson(), `"/`) // still rewritten
		for _, listed := range filter(t, p, &pb.Tool{Name: "drop"}, &pb.Tool{Name: "wipe"}) {
			if !listed.GetVisible() {
				t.Errorf("hidden: %v", listed)
			}
		}
		must(t, p.Close())
		r := records(t, operator(t, "ops"), &pb.ListAuditRequest{Effect: "ask"})[0]
		wantParts(t, fmt.Sprint(r.Shadow, r.Rules), "deny[path.forbidden tool.ask]")
	})
}

func TestReloadReachesHeldCallsListsAndTheLog(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", patient+"tools: {pay: {mode: ask}}")
	p, ops := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()), pdp.WithoutReload()), operator(t, "ops")
	changes, held := make(chan bool, 100), make(chan *pb.AwaitApprovalResponse)
	go func() { _ = p.WatchTools(t.Context(), nil, func() { changes <- true }) }() // until the test ends
	<-changes
	id := expect(t, p, call("pay", "{}"), "ask tool.ask").GetApprovalId()
	go func() {
		response, _ := p.AwaitApproval(t.Context(), &pb.AwaitApprovalRequest{ApprovalId: id, Call: call("pay", "{}")})
		held <- response
	}()

	create(t, "rules.yaml", "tols: {}")
	wantParts(t, fmt.Sprint(p.Reload(t.Context())), "rules.yaml:1")
	create(t, "rules.yaml", "tools: {pay: {mode: deny}}")
	must(t, p.Reload(t.Context()))
	<-changes
	approve(t, ops, id)
	if d := (<-held).GetDecision(); outcome(d) != "deny tool.deny" || d.GetRevision() != p.Revision() {
		t.Errorf("the held call got %v", d)
	}
	must(t, p.Close())
	var actions []string
	for _, r := range records(t, ops, &pb.ListAuditRequest{Kind: "policy"}) {
		actions = append(actions, fmt.Sprint(r.Action, " ", r.Revision == p.Revision()))
	}
	wantParts(t, fmt.Sprint(actions), "[refuse false reload true]")
}

func TestNoToolCanChangeTheCandidate(t *testing.T) {
	enterTempDir(t)
	files{"rules.yaml": "allowed_dirs: [.]", "next/rules.yaml": "allowed_dirs: [..]"}.create(t)
	p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithCandidate("next"))
	expect(t, p, call("write_file", `{"path":"next/more.rego","content":""}`), "deny path.protected")
	expect(t, p, call("write_file", `{"path":"next/notes.txt","content":""}`), "allow tool.auto")
	_, err := pdp.Open("rules.yaml", pdp.WithMemoryState(), pdp.WithCandidate("absent"))
	wantParts(t, fmt.Sprint(err), "the candidate: cannot read the policy")
}
