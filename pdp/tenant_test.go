package pdp_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestClaimsAndContext(t *testing.T) {
	const rules = `
deny contains {"rule": "tenant"} if not own
own if input.args.org == input.principal.claims.org_id
deny contains {"rule": "frozen"} if input.context.frozen`
	withChat(t, "", rules, "", func(c chat) {
		of := func(claims, context string) *pb.DecideRequest {
			return &pb.DecideRequest{Tool: "read", ArgsJson: `{"org":9007199254740993}`, ContextJson: context, Principal: &pb.Principal{ClaimsJson: claims}}
		}
		c.expect(of(`{"org_id":9007199254740993}`, ""), passes)
		c.expect(of(`{"org_id":9007199254740992}`, ""), "deny tenant")
		c.expect(of("", `{"frozen":true}`), "deny frozen,tenant")
		for _, bad := range []string{"[]", "{", `{"a":1,"a":2}`, `{"a":"` + strings.Repeat("a", 64<<10) + `"}`} {
			c.expect(of(bad, ""), "deny call.invalid")
			c.expect(of("", bad), "deny call.invalid")
		}
		for _, p := range c.points {
			must(c.T, p.Close())
		}
		if r := replay(c.T, "policy", authoring.ReplayOptions{State: place()}); r.Changed != 0 || r.Total-r.Unjudged < 3 {
			c.Errorf("a replay: %s", counts(r))
		}
	})
}

func TestSetArg(t *testing.T) {
	const rules = `
obligation contains {"type": "set_arg", "arg": "limit", "value": 100} if input.args.limit > 100
obligation contains {"type": "set_arg", "arg": "filter.org", "value": "acme"} if input.tool == "search"
obligation contains {"type": "set_arg", "arg": "path", "value": input.args.use} if input.tool == "load"
obligation contains {"type": "set_arg", "arg": "n", "value": input.args.n + 1} if input.tool == "grow"
obligation contains {"type": "set_arg", "arg": "a.b", "value": 1} if { input.tool == "flip"; not input.args.a.b }
obligation contains {"type": "set_arg", "arg": "a", "value": {}} if { input.tool == "flip"; input.args.a.b }
spend contains {"rule": "rows", "key": "", "amount": input.args.limit, "limit": 1000}`
	withChat(t, "allow_cwd: true\nforbidden_dirs: ['**/.env']\ntools: {load: {args: {path: read}}}", rules, "", func(c chat) {
		for args, want := range map[string]string{
			`{"limit":5000,"q":1.10}`:                  `{"limit":100,"q":1.10,"filter":{"org":"acme"}}`,
			`{"filter":{"org":"other","state":"new"}}`: `{"filter":{"org":"acme","state":"new"}}`,
			`{"limit":7,"filter":{"org":"acme"}}`:      "",
		} {
			if got := c.call("search", args, passes).GetArgsJson(); got != want {
				c.Errorf("%s becomes %s, want %s", args, got, want)
			}
		}
		c.wantBudgets("rows  107")
		c.call("search", `{"filter":{"Org":"other"}}`, "deny call.invalid")
		c.call("search", `{"filter":"all"}`, "deny call.invalid")
		c.call("load", `{"use":"notes.txt"}`, runs)
		c.call("load", `{"use":".env","path":"notes.txt"}`, "deny path.forbidden")
		c.call("flip", "{}", "deny engine.error")
		c.call("grow", `{"n":1}`, "deny engine.error")
		c.expect(&pb.DecideRequest{Tool: "search", OnRewrite: pb.EffectDeny}, "deny call.rewrite")
	})
}

func TestARuleNamesItsApprovers(t *testing.T) {
	enterTempDir(t)
	files{
		"policy/rules.yaml": "default: allow\napproval: {timeout_seconds: 600, groups: {finance: [day, night]}}",
		"policy/own.rego":   "package interlock\n" + `ask contains {"rule": "large", "approvers": 2, "group": "finance"} if input.args.amount > 100`,
	}.create(t)
	p := open(t, "policy", pdp.EngineCompiled, pdp.WithState(place()))
	id := expect(t, p, call("pay", pay(101)), "ask large").GetApprovalId()
	for _, approves := range []bool{true, false} {
		_, err := operator(t, "other").AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: approves})
		if status.Code(err) != codes.PermissionDenied {
			t.Errorf("an outsider's answer: %v", err)
		}
	}
	approve(t, operator(t, "day"), id)
	expect(t, p, call("pay", pay(101)), "ask large")
	approve(t, operator(t, "night"), id)
	if d := expect(t, p, call("pay", pay(101)), "allow approval.approved"); fmt.Sprint(d.GetApprovers()) != "[day night]" {
		t.Errorf("approved by %v", d.GetApprovers())
	}
}

func TestLiveData(t *testing.T) {
	const rules = `
deny contains {"rule": "unentitled"} if { input.tool == "export"; not data.users[input.principal.id].export }
deny contains {"rule": "banned"} if { input.tool == "post"; input.principal.id in data.banned }`
	withChat(t, "live_data: [users, banned]", rules, "", func(c chat) {
		ops := operator(c.T, "ops")
		put := func(path, value string) {
			_, err := ops.PutData(c.Context(), &pb.PutDataRequest{Path: path, ValueJson: value})
			must(c.T, err)
		}
		everywhere := func(tool, want string) {
			c.Helper()
			for _, p := range c.points {
				reaches(c.T, p, c.own(call(tool, "{}")), want)
			}
		}
		revision := c.points[0].Revision()
		everywhere("export", "deny data.missing")
		everywhere("post", "deny data.missing")
		everywhere("search", passes)
		put("banned", "[]")
		everywhere("post", passes)
		put("banned", `["a1"]`)
		everywhere("post", "deny banned")
		put("users", `{"a1": {"export": true}, "a2": {}}`)
		everywhere("export", passes)
		c.as("a3", "").call("export", "{}", "deny unentitled")
		put("users/a1/export", "false")
		everywhere("export", "deny unentitled")
		put("users/a1", `{"export": true}`)
		everywhere("export", passes)
		if c.points[0].Revision() != revision {
			c.Error("the data has made a new revision")
		}

		create(c.T, "policy/rules.yaml", "default: allow\nlive_data: [users, banned]\ntools: {search: {mode: deny}}")
		everywhere("search", "deny tool.deny")
		_, err := ops.DeleteData(c.Context(), &pb.DeleteDataRequest{Path: "users/a1"})
		must(c.T, err)
		rollBack(c.T, ops, revision)
		everywhere("search", passes)
		everywhere("export", "deny unentitled")
	})
}
