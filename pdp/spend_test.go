package pdp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func (c chat) wantBudgets(want ...string) {
	c.Helper()
	stream, err := operator(c.T, "ops").ListBudgets(c.Context(), new(pb.ListBudgetsRequest))
	must(c.T, err)
	got := collect(c.T, stream, func(next *pb.ListBudgetsResponse) string {
		return strings.Join([]string{next.Budget.Rule, next.Budget.Key, next.Budget.Spent}, " ")
	})
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("the budgets (-want +got):\n%s", diff)
	}
}

func spending(terms string) string {
	return fmt.Sprintf("spend contains {\"rule\": \"pay\", \"key\": input.args.to, \"amount\": input.args.amount, %s}\n", terms)
}

func pay(amount any) string { return fmt.Sprintf(`{"to":"x","amount":%v}`, amount) }

func TestBudgetsAreExact(t *testing.T) {
	withChat(t, "", spending(`"limit": 0.3`), "", func(c chat) {
		for _, amount := range []string{"-0.1", `"0.1"`, "null", "[1]"} {
			if d := decide(c.T, c.next(), call("pay", pay(amount))); d.GetEffect() != pb.EffectDeny {
				c.Errorf("an amount of %s: %s", amount, outcome(d))
			}
		}
		c.call("pay", pay("0.1"), passes)
		c.as("a2", "s2").call("pay", pay("1e-1"), passes)
		wantParts(c.T, c.call("pay", pay("0.10000000000000000001"), "deny pay").GetReason(), "0.2 is spent", "exceed 0.3")
		c.call("pay", pay("0.1"), passes)
		c.call("pay", pay(0), passes)
		c.call("pay", `{"to":7,"amount":0.3}`, passes)
		c.call("pay", `{"to":"7","amount":0.1}`, "deny pay")
		c.call("pay", `{"to":7.0,"amount":0.1}`, "deny pay")
		c.wantBudgets("pay 7 0.3", "pay x 0.3")

		_, err := operator(c.T, "ops").ResetBudgets(c.Context(), &pb.ResetBudgetsRequest{Filter: &pb.BudgetFilter{Key: new("x")}})
		must(c.T, err)
		c.wantBudgets("pay 7 0.3")
		c.call("pay", pay("0.3"), passes)
	})
}

func TestABudgetsWindowSlides(t *testing.T) {
	withChat(t, "", spending(`"limit": 100, "per": "hour"`), "", func(c chat) {
		var rows strings.Builder
		for _, row := range []string{"10:00:00 60 allow", "10:30:00 40 allow", "10:59:59 1 deny", "11:00:01 61 deny", "11:00:01 60 allow", "11:30:01 40 allow", "11:30:02 1 deny"} {
			f := strings.Fields(row)
			fmt.Fprintf(&rows, `{"at": "2030-01-01T%sZ", "call": {"tool": "pay", "args": %s}, "want": %q}`+"\n", f[0], pay(f[1]), f[2])
		}
		c.table(rows.String())
	})
}

func TestACallSpendsAllOrNothing(t *testing.T) {
	const other = `spend contains {"rule": "all", "key": "", "amount": input.args.amount, "limit": 150}
remember contains {"name": "paid", "key": input.args.to, "value": input.args.amount}`
	withChat(t, "tools: {pay: {rate_limit: 2/day}, wire: {mode: ask}, wipe: {mode: deny}}", spending(`"limit": 100`)+other, "", func(c chat) {
		c.call("wipe", pay(10), "deny tool.deny")
		held := c.call("wire", pay(60), "ask tool.ask")
		c.call("pay", pay(101), "deny pay")
		c.wantBudgets()
		c.call("pay", pay(50), "allow tool.auto")
		approve(c.T, operator(c.T, "ops"), held.GetApprovalId())
		c.call("wire", pay(60), "deny pay")
		c.call("pay", `{"to":"y","amount":100}`, "allow tool.auto")
		c.call("pay", `{"to":"z","amount":1}`, "deny all,rate.limit")
		c.wantBudgets("all  150", "pay x 50", "pay y 100", "rate.limit pay a1 2")
		c.wantMemory("a1/s1 paid x 50", "a1/s1 paid y 100")

		_, err := operator(c.T, "ops").ResetBudgets(c.Context(), &pb.ResetBudgetsRequest{All: true})
		must(c.T, err)
		c.call("wire", pay(60), "allow approval.approved") // the denial has not used it up
	})
}

func TestABudgetCanAsk(t *testing.T) {
	withChat(t, "", spending(`"limit": 100, "effect": "ask"`)+spending(`"limit": 200`), "", func(c chat) {
		c.call("pay", pay(100), passes)
		id := c.call("pay", pay(50), "ask pay").GetApprovalId()
		c.wantBudgets("pay x 100")
		approve(c.T, operator(c.T, "ops"), id)
		c.call("pay", pay(50), "allow approval.approved")
		c.wantBudgets("pay x 150")
		c.call("pay", pay(51), "deny pay")
	})
}

func TestARetrySpendsOnce(t *testing.T) {
	withChat(t, "", spending(`"limit": 100`), "", func(c chat) {
		for range 3 {
			c.expect(&pb.DecideRequest{Tool: "pay", ArgsJson: pay(60), Id: "1"}, passes)
		}
		c.expect(&pb.DecideRequest{Tool: "pay", ArgsJson: pay(60), Resumes: new(pb.Resumption)}, passes)
		c.expect(&pb.DecideRequest{Tool: "pay", ArgsJson: pay(59), Id: "1"}, "deny pay")
		c.as("a2", "s1").expect(&pb.DecideRequest{Tool: "pay", ArgsJson: pay(60), Id: "1"}, "deny pay")
		c.wantBudgets("pay x 60")
	})
}

func TestAnErrorGivesBackOnce(t *testing.T) {
	const kept = `spend contains {"rule": "tries", "key": "", "amount": 1, "limit": 100}`
	withChat(t, "", spending(`"limit": 100, "give_back": true`)+kept, "", func(c chat) {
		report := func(d *pb.DecideResponse, outcome string) {
			_, err := c.next().ReportOutcome(c.Context(), &pb.ReportOutcomeRequest{DecisionId: d.GetId(), Outcome: outcome})
			must(c.T, err)
		}
		c.run("pay", pay(10), total50)
		d := c.call("pay", pay(20), passes)
		c.expect(answerTo(d, "pay", pay(20), failed), "allow output.ok")
		c.expect(answerTo(d, "pay", pay(20), failed), "allow output.ok")
		report(d, "error")
		c.wantBudgets("pay x 10", "tries  2")

		c.call("pay", pay(30), passes)
		c.expect(answerTo(nil, "pay", pay(30), failed), "allow output.ok")
		report(c.call("pay", pay(40), passes), "error")
		report(c.call("pay", pay(1), passes), "cancelled") // it may have run
		c.wantBudgets("pay x 11", "tries  5")

		// A hook and the proxy behind it both see the error.
		atHook := c.call("pay", pay(50), passes)
		round := c.expect(&pb.DecideRequest{Tool: "pay", ArgsJson: pay(50), Resumes: new(pb.Resumption)}, passes)
		c.expect(answerTo(round, "pay", pay(50), failed), "allow output.ok")
		c.expect(answerTo(atHook, "pay", pay(50), failed), "allow output.ok")
		c.wantBudgets("pay x 11", "tries  6")
	})
}

func TestABudgetInShadowModeOnlyRecords(t *testing.T) {
	for _, settings := range []string{"mode: shadow", "shadow_rules: [pay]"} {
		withChat(t, settings, spending(`"limit": 100`), "", func(c chat) {
			decide(c.T, c.next(), call("pay", pay(100)))
			if d := decide(c.T, c.next(), call("pay", pay(1))); d.GetEffect() != pb.EffectAllow || outcome(d.GetShadow()) != "deny pay" {
				c.Errorf("%s: %v", settings, d)
			}
		})
	}
}

func TestABudgetOnAnArgument(t *testing.T) {
	const settings = `tools:
  pay: {budget: {arg: amount, by: to, limit: 99.50, per: day, give_back: true}}
  gift: {budget: {name: goodwill, arg: card.value, limit: 10}}
  credit: {budget: [{name: goodwill, arg: amount, limit: 10}, {limit: 1, scope: session, effect: ask}]}
  buy: {budget: [{name: costs, arg: price, limit: 100}, {name: costs, arg: fee, limit: 100}]}
  book: {budget: [{name: trips, arg: fare, limit: 100, per: day, give_back: true}, {name: trips, arg: tip, limit: 80, per: 24h, effect: ask}]}`
	withChat(t, settings, "", "", func(c chat) {
		c.run("pay", pay(99), failed)
		c.call("pay", pay(99), runs)
		c.as("a2", "s2").call("pay", pay(0.51), "deny tool.budget")
		c.call("pay", pay(0.5), runs)
		c.call("pay", `{"to":"y","amount":5}`, runs)
		for _, args := range []string{`{"to":"y"}`, `{"amount":1}`, `{"to":["y"],"amount":1}`, `{"to":"y","amount":"1"}`, `{"to":"y","amount":-1}`} {
			c.call("pay", args, "deny tool.budget")
		}
		c.call("pay", `{"to":"y","amount":1,"Amount":500}`, "deny args.ambiguous")

		c.call("buy", `{"price":60,"fee":60}`, "deny tool.budget")
		c.call("buy", `{"price":50,"fee":50}`, runs)
		c.call("book", `{"fare":60,"tip":60}`, "deny tool.budget")
		c.call("book", `{"fare":45,"tip":45}`, "ask tool.budget")
		c.call("book", `{"fare":40,"tip":40}`, runs)
		c.call("book", `{"fare":20,"tip":1}`, "deny tool.budget")

		c.call("gift", `{"card":{"value":6}}`, runs)
		c.call("credit", `{"amount":5}`, "deny tool.budget")
		c.call("credit", `{"amount":2}`, runs)
		c.call("credit", `{"amount":1}`, "ask tool.budget")
		c.as("a1", "s2").call("credit", `{"amount":1}`, runs)
	})
}

func TestAFailedRetryGivesBackOnlyWhatHasNotRun(t *testing.T) {
	withChat(t, "tools: {pay: {budget: {by: to, limit: 1, give_back: true}}}", "", "", func(c chat) {
		try := func(args string) *pb.DecideResponse {
			return c.expect(&pb.DecideRequest{Tool: "pay", ArgsJson: args, Id: "r1"}, runs)
		}
		const paid, lost = `{"to":"a"}`, `{"to":"b"}`
		c.expect(answerTo(try(paid), "pay", paid, textResult("done", "")), "allow output.ok")
		c.expect(answerTo(try(paid), "pay", paid, failed), "allow output.ok")
		c.call("pay", paid, "deny tool.budget")

		try(lost)
		c.expect(answerTo(try(lost), "pay", lost, failed), "allow output.ok")
		c.call("pay", lost, runs)
	})
}

func TestTheErrorOfACancelledCallGivesNothingBack(t *testing.T) {
	withChat(t, "tools: {pay: {budget: {limit: 1, give_back: true}}}", "", "", func(c chat) {
		answer := answerTo(c.call("pay", "{}", runs), "pay", "{}", failed)
		answer.Failed = true
		answer.Outcome = "cancelled"
		c.expect(answer, "allow output.ok")
		c.call("pay", "{}", "deny tool.budget")
	})
}
