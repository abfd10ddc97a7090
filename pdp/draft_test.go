package pdp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const limitRule = "package interlock\ndeny contains {\"rule\": \"refund.limit\", \"reason\": \"too much\"} if {\n\tinput.tool == \"refund\"\n\tinput.args.amount > 100\n}\n"

// drafting opens a policy with a state, and takes a draft of it as another process would.
func drafting(t *testing.T, path string) (*pdp.PDP, *pdp.Admin, *pb.GetDraftResponse) {
	t.Helper()
	p, a := open(t, path, pdp.EngineCompiled, pdp.WithState(place()), pdp.WithoutReload()), operator(t, "operator")
	source, err := filepath.Abs(path)
	must(t, err)
	if path == embedded {
		source = path
	}
	taken, err := a.GetDraft(t.Context(), &pb.GetDraftRequest{Source: source})
	must(t, err)
	return p, a, taken
}

// edited gives a draft other files: each name is followed by its text.
func edited(draft *pb.Draft, namesAndTexts ...string) *pb.Draft {
	draft = proto.CloneOf(draft)
	draft.Files = nil
	for i := 0; i < len(namesAndTexts); i += 2 {
		draft.Files = append(draft.Files, &pb.PolicyFile{Name: namesAndTexts[i], Text: namesAndTexts[i+1]})
	}
	return draft
}

// awaitDecisions returns once other processes have written so many.
func awaitDecisions(t *testing.T, a *pdp.Admin, n int) {
	t.Helper()
	for len(records(t, a, &pb.ListAuditRequest{Kind: "decision"})) < n {
		time.Sleep(10 * time.Millisecond)
	}
}

func publish(t *testing.T, a *pdp.Admin, draft *pb.Draft) string {
	t.Helper()
	published, err := a.PublishDraft(t.Context(), &pb.PublishDraftRequest{Draft: draft, Comment: "a limit"})
	return fmt.Sprint(status.Code(err), " ", status.Convert(err).Message(), published.GetRevision())
}

func TestADraftIsCheckedTriedReplayedAndPublished(t *testing.T) {
	const settings = "tools: {refund: {}}"
	enterTempDir(t)
	files{"policy/rules.yaml": settings, "policy/gone.rego": strings.Replace(limitRule, "100", "1000", 1), "policy/notes.txt": "kept", "other.yaml": "default: allow"}.create(t)
	p, a, taken := drafting(t, "policy")
	for _, amount := range []string{"50", "200"} {
		expect(t, p, call("refund", `{"amount":`+amount+"}"), "allow tool.auto")
	}
	other := open(t, "other.yaml", pdp.EngineCompiled, pdp.WithState(place()))
	decide(t, other, call("refund", `{"amount":300}`))
	awaitDecisions(t, a, 3)

	checked, err := a.CheckDraft(t.Context(), &pb.CheckDraftRequest{Draft: edited(taken.Draft, "rules.yaml", "\ntool: {}", "sub/a.rego", "package a\n\nx := nothing(1)")})
	must(t, err)
	var places []string
	for _, problem := range checked.Problems {
		places = append(places, fmt.Sprint(problem.Severity, " ", problem.File, ":", problem.Line))
	}
	wantParts(t, fmt.Sprint(places), "[error rules.yaml:2 error sub/a.rego:3]")

	draft := edited(taken.Draft, "rules.yaml", settings, "sub/limit.rego", limitRule)
	tried, err := a.TryDraft(t.Context(), &pb.TryDraftRequest{Draft: draft, CallJson: `{"tool":"refund","args":{"amount":101}}`})
	must(t, err)
	wantParts(t, tried.Explanation.Effect+" "+tried.Explanation.Fired[0].Place, "deny sub/limit.rego:2")
	replayed, err := a.ReplayDraft(t.Context(), &pb.ReplayDraftRequest{Draft: draft})
	must(t, err)
	wantParts(t, fmt.Sprint(replayed.Changed, " of ", replayed.Total, " by ", replayed.Changes[0].After.Rule), "1 of 2 by refund.limit")
	packed, err := a.PackDraft(t.Context(), &pb.PackDraftRequest{Draft: draft})
	must(t, err)
	create(t, packed.Name, string(packed.Content))

	published := publish(t, a, draft)
	must(t, p.Reload(t.Context()))
	expect(t, p, call("refund", `{"amount":200}`), "deny refund.limit")
	wantParts(t, published, "OK "+p.Revision(), open(t, packed.Name, pdp.EngineCompiled).Revision())
	left, err := filepath.Glob("policy/*")
	must(t, err)
	wantParts(t, fmt.Sprint(left), "[policy/notes.txt policy/rules.yaml policy/sub]")
	r := records(t, a, &pb.ListAuditRequest{Kind: "admin", Last: 1})[0]
	wantParts(t, fmt.Sprint(r.Action, r.Approvers, r.Revision, r.Reason), "publish[operator]"+p.Revision(), "(gone.rego, sub/limit.rego): a limit")
	wantParts(t, publish(t, a, edited(draft, "rules.yaml", "default: ask")), "Aborted the source has changed")
}

func TestADecisionPointMendsItsOwnPolicyAtOnce(t *testing.T) {
	p := withConsole(t, pdp.WithoutReload())
	create(t, "other.yaml", "default: deny")
	_, _, other := drafting(t, "other.yaml")
	b := newBrowser(t, p, pdp.ConsoleOptions{Tokens: "tokens"})
	b.logIn("token", `{"token":"admin-0123456789"}`)
	send := func(method string, request proto.Message) *httptest.ResponseRecorder {
		return b.send("POST /console/api/"+method, protojson.Format(request))
	}
	b.expect(send("PublishDraft", &pb.PublishDraftRequest{Draft: edited(other.Draft, "other.yaml", "default: ask")}), http.StatusNotFound, "no policy here")

	create(t, "rules.yaml", "defaul: allow")
	wantReloadError(t, p, "defaul")
	b.expect(b.status(), http.StatusOK, "did you mean")
	var taken pb.GetDraftResponse
	source := filepath.Join(filepath.Dir(other.Draft.Source), "rules.yaml")
	must(t, protojson.Unmarshal(send("GetDraft", &pb.GetDraftRequest{Source: source}).Body.Bytes(), &taken))
	t.Setenv("INTERLOCK_SLACK_URL", "")
	for want, namesAndTexts := range map[string][]string{
		"can have no other":   {"rules.yaml", "default: allow", "a.rego", limitRule},
		"INTERLOCK_SLACK_URL": {"rules.yaml", "notify: {channels: [slack]}"},
	} {
		b.expect(send("PublishDraft", &pb.PublishDraftRequest{Draft: edited(taken.Draft, namesAndTexts...)}), http.StatusBadRequest, want)
	}
	b.expect(send("PublishDraft", &pb.PublishDraftRequest{Draft: edited(taken.Draft, "rules.yaml", "default: allow")}), http.StatusOK, "")
	expect(t, p, call("any", "{}"), "allow tool.default")
	if strings.Contains(b.status().Body.String(), "did you mean") {
		t.Error("the fault is still shown")
	}
}

func TestADraftIsRefused(t *testing.T) {
	const settings = "default: deny"
	enterTempDir(t)
	create(t, "policy/rules.yaml", settings)
	_, a, taken := drafting(t, "policy")
	for _, c := range [][]string{
		{"FailedPrecondition the draft changes nothing", "rules.yaml", settings},
		{"does not load: rules.yaml:1", "rules.yaml", "default: maybe"},
		{"does not load", "rules.yaml", settings, "a.rego", "package"},
		{"leaves no settings", "a.rego", limitRule},
		{"inside the policy", "rules.yaml", settings, "../a.rego", limitRule},
		{"inside the policy", "rules.yaml", settings, ".git/a.rego", limitRule},
		{"no part of the policy", "rules.yaml", settings, "run.sh", "true"},
		{"two files", "rules.yaml", settings, "a.rego", limitRule, "A.rego", limitRule},
		append([]string{"ResourceExhausted a draft may have 200 files"}, make([]string, 2*201)...),
	} {
		wantParts(t, publish(t, a, edited(taken.Draft, c[1:]...)), c[0])
	}
	wantParts(t, publish(t, a, &pb.Draft{Source: filepath.Dir(taken.Draft.Source)}), "NotFound")
	if left, err := os.ReadDir("policy"); err != nil || len(left) != 1 {
		t.Errorf("the policy's folder holds %v, %v", left, err)
	}
}

func TestSomeSourcesAreReadOnly(t *testing.T) {
	enterTempDir(t)
	const settings = "default: deny"
	files{"fixed.yaml": settings, "linked/rules.yaml -> ../fixed.yaml": "", "signed/rules.yaml": settings, "signed/.signatures.json": "{}"}.create(t)
	must(t, os.Chmod("fixed.yaml", 0o444))
	packFile(t, "policy.tar.gz", map[string][]byte{"rules.yaml": []byte(settings)})
	for path, why := range map[string]string{embedded: "embedded", "fixed.yaml": "is read-only", "linked": "is a link", "signed": "signed", "policy.tar.gz": "archive"} {
		_, a, taken := drafting(t, path)
		wantParts(t, taken.ReadOnly, why)
		wantParts(t, publish(t, a, edited(taken.Draft, taken.Draft.Files[0].Name, "default: allow")), "FailedPrecondition", why)
	}
}

func TestAWrongBlockBecomesATestCase(t *testing.T) {
	enterTempDir(t)
	files{"policy/rules.yaml": "tools: {refund: {rate_limit: 5/min}}", "policy/limit.rego": limitRule}.create(t)
	p, a, _ := drafting(t, "policy")
	allowed, blocked := decide(t, p, call("refund", `{"amount":1}`)), decide(t, p, by("agent", call("refund", `{"amount":101}`)))
	decide(t, p, call("refund", `{"amount":900}`))
	awaitDecisions(t, a, 3)

	_, err := a.MarkDecision(t.Context(), &pb.MarkDecisionRequest{Id: allowed.Id, Wrong: true})
	wantParts(t, fmt.Sprint(err), "only a block")
	marked, err := a.MarkDecision(t.Context(), &pb.MarkDecisionRequest{Id: blocked.Id, Wrong: true})
	must(t, err)
	overview, err := a.GetOverview(t.Context(), new(pb.GetOverviewRequest))
	must(t, err)
	wantParts(t, fmt.Sprint(overview.Rules[0].Rule, overview.Rules[0].Wrong, overview.Rules[0].Blocks), "refund.limit1 2")
	tools, err := a.ListTools(t.Context(), &pb.ListToolsRequest{Called: true})
	must(t, err)
	wantParts(t, fmt.Sprint(tools.Tools[0].Enabled, tools.Tools[0].Demands), "true [at most 5/min the rule refund.limit may refuse a call (too much)]")

	create(t, "policy/tests.jsonl", marked.Mark.TestCase)
	for limit, want := range map[string]string{"100": "fail", "200": "pass"} {
		create(t, "policy/limit.rego", strings.Replace(limitRule, "100", limit, 1))
		report, err := authoring.Test(t.Context(), "policy", authoring.TestOptions{})
		must(t, err)
		if len(report.Results) != 1 || report.Count(want) != 1 {
			t.Errorf("under a limit of %s, %s gave %+v", limit, marked.Mark.TestCase, report)
		}
	}
}

func TestABlockIsExplainedByItsOwnRule(t *testing.T) {
	enterTempDir(t)
	const own = "package interlock\n\ndeny contains \"too long\" if count(input.args.text) > 9\n"
	files{"policy/rules.yaml": "approval:\n  profile: batch\ntools:\n  send: {mode: ask}\n  note: {}", "policy/own.rego": own}.create(t)
	p, a, _ := drafting(t, "policy")
	for i, c := range []struct{ tool, args, want string }{
		{"send", "{}", "[deny tool.ask approval.profile rules.yaml:2 . ask tool.ask tools.send.mode rules.yaml:4 tools.rego:"},
		{"note", `{"text":"0123456789"}`, "[deny too long  . own.rego:3 allow"},
		{"note", `{"text":"` + strings.Repeat("x", 5000) + `"}`, "[deny too long  . own.rego:3"},
	} {
		id := decide(t, p, call(c.tool, c.args)).GetId()
		awaitDecisions(t, a, i+1)
		explained, err := a.ExplainDecision(t.Context(), &pb.ExplainDecisionRequest{Id: id})
		must(t, err)
		var fired []string
		for _, f := range explained.Explanation.Fired {
			fired = append(fired, f.Set, f.Rule, f.Setting, filepath.Base(f.SetAt), filepath.Base(f.Place))
		}
		wantParts(t, fmt.Sprint(fired), c.want)
	}
}
