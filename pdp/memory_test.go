package pdp_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A chat is a session of one caller. Its calls take turns at two decision points on one state.
type chat struct {
	*testing.T
	points          []*pdp.PDP
	caller, session string
	turn            *int
}

// withChat is withState for a policy in the folder "policy".
func withChat(t *testing.T, settings, onCalls, onResults string, test func(c chat)) {
	t.Helper()
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			enterTempDir(t)
			create(t, "policy/rules.yaml", patient+"default: allow\n"+settings)
			for name, rules := range map[string]string{"interlock": onCalls, "interlock.output": onResults} {
				if rules != "" {
					create(t, "policy/"+name+".rego", "package "+name+"\n"+rules)
				}
			}
			if engine == pdp.EngineOPA {
				t.Setenv("PDP_TEST_STATE", pgtest.URL(t))
			}
			point := func() *pdp.PDP { return open(t, "policy", engine, pdp.WithState(place())) }
			test(chat{t, []*pdp.PDP{point(), point()}, "a1", "s1", new(int)})
		})
	}
}

func (c chat) as(caller, session string) chat {
	c.caller, c.session = caller, session
	return c
}

func (c chat) own(request *pb.DecideRequest) *pb.DecideRequest {
	request.Session = c.session
	if request.Principal == nil {
		request.Principal = &pb.Principal{Id: c.caller}
	}
	return request
}

func (c chat) next() *pdp.PDP {
	*c.turn++
	return c.points[*c.turn%len(c.points)]
}

func (c chat) expect(request *pb.DecideRequest, want string) *pb.DecideResponse {
	c.Helper()
	return expect(c.T, c.next(), c.own(request), want)
}

func (c chat) call(tool, args, want string) *pb.DecideResponse {
	c.Helper()
	return c.expect(call(tool, args), want)
}

func answerTo(d *pb.DecideResponse, tool, args, document string) *pb.DecideRequest {
	return &pb.DecideRequest{Stage: "output", Tool: tool, ArgsJson: args, ResultOf: d.GetId(), ResultJson: document}
}

// run makes a call that passes, and gives its result.
func (c chat) run(tool, args, document string) {
	c.Helper()
	d := decide(c.T, c.next(), c.own(call(tool, args)))
	if d.GetEffect() != pb.EffectAllow {
		c.Fatalf("%s %s: %s (%s)", tool, args, outcome(d), d.GetReason())
	}
	c.expect(answerTo(d, tool, args, document), "allow output.ok")
}

func (c chat) table(rows string) {
	c.Helper()
	create(c.T, "policy/tests.jsonl", rows)
	report, err := authoring.Test(c.Context(), "policy", authoring.TestOptions{Budget: time.Minute})
	must(c.T, err)
	for _, r := range report.Results {
		if r.Outcome != "pass" {
			c.Errorf("line %d: %s", r.Line, r.Detail)
		}
	}
}

func collect[T any](t *testing.T, stream interface{ Recv() (T, error) }, describe func(T) string) (all []string) {
	t.Helper()
	for {
		next, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return slices.Sorted(slices.Values(all))
		}
		must(t, err)
		all = append(all, describe(next))
	}
}

func (c chat) wantMemory(want ...string) {
	c.Helper()
	stream, err := operator(c.T, "ops").ListMemory(c.Context(), new(pb.ListMemoryRequest))
	must(c.T, err)
	got := collect(c.T, stream, func(next *pb.ListMemoryResponse) string {
		e := next.GetEntry()
		return strings.Join([]string{e.Caller + "/" + e.Session, e.Name, e.Key, e.ValueJson}, " ")
	})
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("the memory (-want +got):\n%s", diff)
	}
}

const (
	passes = "allow tool.default"
	failed = `{"content":[{"type":"text","text":"{\"total\":50}"}],"isError":true}`

	keepOrders = `remember contains {"name": "order", "key": input.args.id, "value": input.facts.data} if input.tool == "get_order"`
	refundOnce = `
deny contains {"rule": "unseen"} if { input.tool == "refund"; not covered }
covered if input.args.amount <= input.state.memory.order[input.args.id].total
deny contains {"rule": "twice"} if { input.tool == "refund"; input.state.memory.refunded[input.args.id] }
remember contains {"name": "refunded", "key": input.args.id, "value": true, "scope": "global"} if input.tool == "refund"
forget contains {"name": "refunded", "key": input.args.id} if input.tool == "reopen"
`
	orderA, refundA = `{"id":"A"}`, `{"id":"A","amount":50}`
)

var total50 = textResult(`{"total": 50}`, "")

func TestResultsAreRememberedForTheirSession(t *testing.T) {
	withChat(t, "", refundOnce, keepOrders, func(c chat) {
		c.call("refund", refundA, "deny unseen")
		c.run("get_order", orderA, failed)
		c.run("get_order", orderA, textResult("Order A comes to 50.", ""))
		c.wantMemory()
		c.run("get_order", orderA, textResult(`{"total": 1}`, `,"structuredContent":{"total":49.99}`))
		c.call("refund", refundA, "deny unseen")
		c.run("get_order", orderA, total50)
		c.as("a1", "s2").call("refund", refundA, "deny unseen")
		c.as("a2", "s1").call("refund", refundA, "deny unseen")
		c.call("refund", refundA, passes)
		c.call("refund", refundA, "deny twice")
		c.as("a2", "s2").call("refund", refundA, "deny twice,unseen")
		c.wantMemory("/ refunded A true", `a1/s1 order A {"total":50}`)
		c.as("a2", "s2").call("reopen", orderA, passes)
		c.call("refund", refundA, passes)
	})
}

func TestOnlyWhatPassesIsRemembered(t *testing.T) {
	const rules = `remember contains {"name": "used", "key": input.tool, "value": 1, "scope": "caller"}`
	withChat(t, "output: {block: [card]}\ntools: {wipe: {mode: deny}, send: {mode: ask}}", rules, keepOrders, func(c chat) {
		c.call("wipe", "{}", "deny tool.deny")
		id := c.call("send", "{}", "ask tool.ask").GetApprovalId()
		c.expect(answerTo(nil, "get_order", orderA, textResult(`{"card": "4111 1111 1111 1111"}`, "")), "deny output.blocked")
		c.wantMemory()
		approve(c.T, operator(c.T, "ops"), id)
		c.call("send", "{}", "allow approval.approved")
		c.wantMemory("a1/ used send 1")
	})
}

func TestSecretsAreMaskedInTheMemory(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2c3", 6)
	const rules = `
remember contains {"name": "seen", "key": input.args.key, "value": input.args}
deny contains {"rule": "again"} if input.state.memory.seen[input.args.key]`
	withChat(t, "", rules, "", func(c chat) {
		args := fmt.Sprintf(`{"key":%q}`, secret)
		c.call("note", args, passes)
		c.call("note", args, "deny again")
		c.call("note", strings.Replace(args, "a1", "z9", 1), passes)
		stream, err := operator(c.T, "ops").ListMemory(c.Context(), new(pb.ListMemoryRequest))
		must(c.T, err)
		stored := collect(c.T, stream, (*pb.ListMemoryResponse).String)
		logged := fmt.Sprint(records(c.T, operator(c.T, "ops"), new(pb.ListAuditRequest)))
		if len(stored) != 2 || strings.Contains(fmt.Sprint(stored)+logged, secret[8:]) {
			c.Errorf("stored: %v", stored)
		}
	})
}

func TestMemoryEnds(t *testing.T) {
	const rules = `
remember contains {"name": "brief", "key": "k", "value": 1, "for": "30s"} if input.tool == "note"
remember contains {"name": "idle", "key": "k", "value": 1} if input.tool == "note"
remember contains {"name": "long", "key": "k", "value": 1, "for": "7d"} if input.tool == "note"
deny contains {"rule": name} if { input.tool == "show"; some name, keys in input.state.memory; keys.k }`
	withChat(t, "", rules, "", func(c chat) {
		c.table(`{"at": "2030-01-01T00:00:00Z", "call": {"tool": "note"}, "want": "allow"}
{"at": "2030-01-01T00:00:29Z", "call": {"tool": "show"}, "want": "deny", "rules": ["brief", "idle", "long"]}
{"at": "2030-01-01T00:00:31Z", "call": {"tool": "show"}, "want": "deny", "rules": ["idle", "long"]}
{"at": "2030-01-01T20:00:00Z", "call": {"tool": "show"}, "want": "deny", "rules": ["idle", "long"]}
{"at": "2030-01-02T16:00:00Z", "call": {"tool": "show"}, "want": "deny", "rules": ["idle", "long"]}
{"at": "2030-01-04T00:00:00Z", "call": {"tool": "show"}, "want": "deny", "rules": ["long"]}
{"at": "2030-01-08T00:00:01Z", "call": {"tool": "show"}, "want": "allow"}`)
	})
}

func TestLimitsOfTheMemoryAreNamed(t *testing.T) {
	const rules = `
remember contains {"name": "n", "key": format_int(n, 10), "value": input.args.value} if some n in numbers.range(input.args.from, input.args.to)
forget contains {"name": "n", "key": input.args.forget}
deny contains {"rule": "has"} if input.state.memory.n[input.args.has]`
	withChat(t, "", rules, "", func(c chat) {
		fill := func(from, to int, value, want string) string {
			c.Helper()
			return c.call("note", fmt.Sprintf(`{"from":%d,"to":%d,"value":%q}`, from, to, value), want).GetReason()
		}
		wantParts(c.T, fill(1, 1, strings.Repeat("a ", 1<<19), "deny memory.limit"), "1024 KiB")
		wantParts(c.T, fill(1, 20_001, "", "deny memory.limit"), "20000 keys")
		fill(1, 20_000, "", passes)
		fill(20_001, 40_000, "", passes)
		fill(40_001, 49_999, "", passes)
		wantParts(c.T, fill(50_000, 50_001, "", "deny memory.limit"), "50000")
		c.call("note", `{"has":"50000"}`, passes)
		c.call("note", `{"has":"1"}`, "deny has")
		fill(1, 1, "replaced", passes)
		c.call("note", `{"forget":"1"}`, passes)
		fill(50_000, 50_001, "", passes)
	})
}

func TestMalformedChangesDeny(t *testing.T) {
	const rules = `
remember contains input.args.remember
remember contains input.args.too
forget contains input.args.forget`
	withChat(t, "", rules, "", func(c chat) {
		const one = `{"name":"n","key":"k","value":1}`
		for args, part := range map[string]string{
			`{"remember":{"name":"n","key":7,"value":1}}`:                     "no string",
			`{"remember":{"name":"n","key":"k"}}`:                             `"value"`,
			`{"remember":{"name":"interlock.labels","key":"k","value":1}}`:    "interlock.",
			`{"remember":{"name":"n","key":"k","value":1,"for":"soon"}}`:      "for",
			`{"remember":{"name":"n","key":"k","value":1,"scope":"world"}}`:   "scope",
			`{"remember":` + one + `,"too":{"name":"n","key":"k","value":2}}`: "in two ways",
			`{"remember":` + one + `,"forget":{"name":"n","key":"k"}}`:        "both",
		} {
			wantParts(c.T, c.call("note", args, "deny engine.error").GetReason(), part)
		}
		c.wantMemory()
		c.call("note", `{"remember":`+one+`,"too":`+one+`}`, passes)
	})
}

// Each expression is decided over the memory, which is read as far as it reaches, and over the same as plain data.
func TestRulesSeeAllOfTheMemoryThatTheyReach(t *testing.T) {
	const whole = `{"next": {"a": "b", "b": "c", "c": "d"}, "sum": {"x": 1, "y": 2.5}, "no": {"k": false}}`
	expressions := []string{
		`M.next.a`, `M.next[M.next[M.next.a]]`, `count(M.sum)`, `sum([n | some n in M.sum])`, `object.keys(M.next)`, `object.keys(M)`, `M`,
		`object.get(M.sum, "z", 0)`, `object.get(M, ["sum", "y"], 0)`, `object.get(M, "none", {})`, `M.none`, `count(M.none)`, `M.no.k`, `M.sum[1]`,
		`json.marshal(M.sum)`, `"c" in M.next`, `M.sum == {"x": 1, "y": 2.5}`, `M.next != {}`, `object.union(M.sum, M.no)`, `[k | M[k].x]`,
		`[p | walk(M, [p, "d"])]`, `pick(M, "sum", "x")`, `[1 | every n in M.sum { n > 1 }]`, `[1 | not M.next.d]`, `[1 | not M.next.c]`,
		`[v | m := M; v := m.sum.y]`, `[v | {"x": v, "y": _} = M.sum]`, `sprintf("%v", [M.no])`, `{M.sum}`, `is_object(M.sum)`, `[v | v := arg with input.args.a as M.sum.x]`,
	}
	rules := "whole := " + whole + `
pick(m, name, key) := m[name][key]
arg := input.args.a
remember contains {"name": name, "key": key, "value": v} if { input.tool == "fill"; some name, keys in whole; some key, v in keys }
`
	var lines strings.Builder
	for i, e := range expressions {
		fmt.Fprintf(&lines, "deny contains {\"rule\": \"lazy\", \"reason\": json.marshal([found | found := %s])} if input.tool == \"lazy%d\"\n", strings.ReplaceAll(e, "M", "input.state.memory"), i)
		fmt.Fprintf(&lines, "deny contains {\"rule\": \"whole\", \"reason\": json.marshal([found | found := %s])} if input.tool == \"whole%d\"\n", strings.ReplaceAll(e, "M", "plain"), i)
	}
	withChat(t, "", rules+"plain := json.unmarshal(json.marshal(whole))\n"+lines.String(), "", func(c chat) {
		c.call("fill", "{}", passes)
		for i, e := range expressions {
			got, want := c.call(fmt.Sprint("lazy", i), "{}", "deny lazy"), c.call(fmt.Sprint("whole", i), "{}", "deny whole")
			if got.GetReason() != want.GetReason() {
				c.Errorf("%s is %s, want %s", e, got.GetReason(), want.GetReason())
			}
		}
	})
}

func TestARetryIsNotJudgedByItsOwnWrites(t *testing.T) {
	withChat(t, "", refundOnce, keepOrders, func(c chat) {
		c.run("get_order", orderA, total50)
		try := func(id, args string) *pb.DecideRequest {
			return &pb.DecideRequest{Tool: "refund", ArgsJson: args, Id: id}
		}
		c.expect(try("1", refundA), passes)
		c.expect(try("1", refundA), passes)
		c.expect(&pb.DecideRequest{Tool: "refund", ArgsJson: refundA, Resumes: new(pb.Resumption)}, passes)
		c.expect(try("1", `{"id":"A","amount":49}`), "deny twice")
		c.expect(try("2", refundA), "deny twice")
	})
}

func TestOperatorsResetTheMemory(t *testing.T) {
	withChat(t, "tools: {crm: {labels: [private]}}", refundOnce, keepOrders, func(c chat) {
		other, ops := c.as("a1", "s2"), operator(c.T, "ops")
		reset := func(filter *pb.MemoryFilter) error {
			_, err := ops.ResetMemory(c.Context(), &pb.ResetMemoryRequest{Filter: filter})
			return err
		}
		c.run("get_order", orderA, total50)
		c.call("crm", "{}", "allow tool.auto")
		other.run("get_order", orderA, total50)
		other.call("refund", refundA, passes)
		if reset(nil) == nil {
			c.Error("no filter has reset everything")
		}
		must(c.T, reset(&pb.MemoryFilter{Session: new("s2")}))
		c.wantMemory("/ refunded A true", "a1/s1 interlock.labels private true", `a1/s1 order A {"total":50}`)
		must(c.T, reset(&pb.MemoryFilter{Name: "refunded", Key: new("A")}))
		other.call("refund", refundA, "deny unseen")
		c.call("refund", refundA, passes)
	})
}

func TestHistoryRebuildsMemoryAndBudgets(t *testing.T) {
	const rules = refundOnce + `spend contains {"rule": "daily", "key": "all", "amount": input.args.amount, "limit": LIMIT, "per": "day", "give_back": true}`
	withChat(t, "", strings.Replace(rules, "LIMIT", "100", 1), keepOrders, func(c chat) {
		files{
			"tight/rules.yaml": "default: allow", "tight/out.rego": "package interlock.output\n" + keepOrders,
			"tight/in.rego": "package interlock\n" + strings.Replace(rules, "LIMIT", "50", 1),
		}.create(c.T)
		for _, p := range c.points {
			must(c.T, p.Close())
		}
		c.points = []*pdp.PDP{open(c.T, "policy", pdp.EngineCompiled, pdp.WithState(place()), pdp.WithCandidate("tight"))}
		refund := func(id string) string { return fmt.Sprintf(`{"id":%q,"amount":50}`, id) }
		unseen := c.call("refund", refundA, "deny unseen")
		for _, id := range []string{"A", "B", "C", "D"} {
			c.run("get_order", fmt.Sprintf(`{"id":%q}`, id), total50)
		}
		c.run("refund", refund("A"), failed)
		c.run("refund", refund("B"), total50)
		allowed := c.call("refund", refund("C"), passes) // only this one is over the tighter limit
		twice := c.call("refund", refund("B"), "deny twice")
		over := c.call("refund", refund("D"), "deny daily")
		must(c.T, c.points[0].Close())

		for policy, want := range map[string]string{"policy": "10 0 0", "tight": "10 1 0"} {
			if got := counts(replay(c.T, policy, authoring.ReplayOptions{State: place()})); got != want {
				c.Errorf("a replay of %s: got %s, want %s", policy, got, want)
			}
		}
		if found := records(c.T, operator(c.T, "ops"), &pb.ListAuditRequest{Kind: "difference"}); len(found) != 1 || !strings.Contains(found[0].Args, `"C"`) {
			c.Errorf("the candidate differs in %v", found)
		}
		for _, d := range []*pb.DecideResponse{unseen, allowed, twice, over} {
			e, err := authoring.ExplainDecision(c.Context(), d.GetId(), authoring.ExplainOptions{State: place()})
			must(c.T, err)
			if outcome(e.Decision) != outcome(d) {
				c.Errorf("%s is explained as %s", outcome(d), outcome(e.Decision))
			}
		}
	})
}
