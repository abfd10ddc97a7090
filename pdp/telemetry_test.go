package pdp_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func scrape(t *testing.T, registry *prometheus.Registry, lines ...string) string {
	t.Helper()
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(page.Body.String(), "\n"+line+"\n") {
			t.Errorf("there is no %s in\n%s", line, page.Body)
		}
	}
	return page.Body.String()
}

func TestMetrics(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", "tools: {ping: {}, send: {mode: ask}}")
	registry := prometheus.NewRegistry()
	p := open(t, "rules.yaml", pdp.EngineOPA, pdp.WithMetrics(registry), pdp.WithState("state"), pdp.WithoutReload(), pdp.WithCandidate("rules.yaml"))
	expect(t, p, call("ping", ""), "allow tool.auto")
	decide(t, p, &pb.DecideRequest{Stage: "no such stage"})
	asked := expect(t, p, call("send", ""), "ask tool.ask")
	scrape(t, registry, `interlock_decisions_total{effect="allow",gate="tool",rule="tool.auto"} 1`, `interlock_decisions_total{effect="deny",gate="tool",rule="call.invalid"} 1`,
		`interlock_decision_duration_seconds_count{gate="tool"} 3`, "interlock_approvals_pending 1", "interlock_engine_fallbacks_total 2", "interlock_state_up 1")

	admin, err := pdp.OpenAdmin("state", "ops")
	must(t, err)
	defer admin.Close()
	_, err = admin.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: asked.ApprovalId, Approve: true})
	must(t, err)
	_, err = p.AwaitApproval(t.Context(), &pb.AwaitApprovalRequest{ApprovalId: asked.ApprovalId, Call: call("send", "")})
	must(t, err)
	create(t, "rules.yaml", "mode: shadow")
	must(t, p.Reload(t.Context()))
	create(t, "rules.yaml", "broken: true")
	wantReloadError(t, p, "broken")
	decide(t, p, call("ping", ""))
	scrape(t, registry, `interlock_approval_wait_seconds_count{outcome="allowed"} 1`, "interlock_held_calls 0", "# TYPE interlock_audit_backlog_records gauge", "interlock_approvals_pending 0",
		`interlock_policy_reloads_total{result="loaded"} 1`, `interlock_policy_reloads_total{result="refused"} 1`,
		`interlock_shadow_decisions_total{effect="deny",gate="tool",rule="tool.default"} 1`, `interlock_policy_info{revision="`+p.Revision()+`"} 1`)
}

func TestRuleLabelsAreBounded(t *testing.T) {
	enterTempDir(t)
	create(t, "own.rego", "package interlock\n\ndeny contains {\"rule\": input.args.rule, \"reason\": \"no\"} if input.tool == \"echo\"")
	registry := prometheus.NewRegistry()
	p := open(t, "own.rego", pdp.EngineCompiled, pdp.WithMetrics(registry))
	decide(t, p, call("echo", `{"rule":"any text at all"}`))
	for i := range 600 {
		decide(t, p, call("echo", fmt.Sprintf(`{"rule":"rule.%d"}`, i)))
	}
	page := scrape(t, registry, `interlock_decisions_total{effect="deny",gate="tool",rule="other"} 102`, "interlock_engine_fallbacks_total 0")
	if series := strings.Count(page, "\ninterlock_decisions_total{"); series != 500 {
		t.Errorf("there are %d series", series)
	}
}
