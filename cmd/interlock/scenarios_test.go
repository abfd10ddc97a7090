package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A scenario is what every adapter that has a feature must do alike.
type scenario struct {
	settings, rules string
	onResults       string
	has             func(variant) bool
	play            func(*agent)
}

func holds(v variant) bool       { return v.folder != "" || v.packaged }
func speaksMCP(v variant) bool   { return v.mcp != nil }
func hasRounds(v variant) bool   { return v.revision == modern }
func offersTools(v variant) bool { return speaksMCP(v) && !v.packaged }

const (
	// With fewer approvers, a hook would leave the question to its host.
	needsTwo  = "tools: {archive: {mode: ask, approvers: 2}}\n"
	longHold  = "approval: {timeout_seconds: 600, hold_seconds: 600}\n"
	shortHold = "approval: {timeout_seconds: 600, hold_seconds: 1}\n"

	masked = "o****@example.com"
	card   = "4111 1111 1111 1111"
)

var scenarios = map[string]scenario{
	"approving": {settings: longHold + needsTwo, has: holds, play: func(a *agent) {
		a.while(func() { a.want(a.effect(a.t.Context(), `{"n":1}`), `allow {"n":1}`) }, func() { a.answer(true, "ann", "bob") })
		a.while(func() { a.want(a.effect(a.t.Context(), `{"n":1}`), "deny") }, func() { a.answer(false, "ann") })
		a.wantLog("deny", "shop/archive approval.denied")
	}},

	"resuming": {settings: shortHold + needsTwo, has: holds, play: func(a *agent) {
		pending := "ask"
		if a.adapter.deniesPending {
			pending = "deny"
		}
		a.want(a.effect(a.t.Context(), `{"n":1}`), pending)
		a.answer(true, "ann", "bob")
		a.want(a.effect(a.t.Context(), `{"n":2}`), pending)
		a.want(a.effect(a.t.Context(), `{"n":1}`), `allow {"n":1}`)
		a.want(a.effect(a.t.Context(), `{"n":1}`), pending)
	}},

	"cancelling": {settings: longHold + needsTwo, has: holds, play: func(a *agent) {
		ctx, cancel := context.WithCancel(a.t.Context())
		a.while(func() {
			if got := a.effect(ctx, "{}"); strings.HasPrefix(got, "allow") {
				a.t.Errorf("a cancelled call got %s", got)
			}
		}, func() {
			defer cancel()
			a.approval(pb.ApprovalPending)
		})
		a.approval(pb.ApprovalCancelled)
		a.wantLog("allow")
	}},

	"masking": {
		settings: "default: allow\noutput: {mask: [email], block: [card]}\ntools: {archive: {output: {mask: []}}}",
		has:      speaksMCP,
		play: func(a *agent) {
			a.want(a.call("load", `{"to":"`+shopOwner+`"}`), `{"to":"`+masked+`"}`)
			a.want(a.call("load", `{"do":"fail","to":"`+shopOwner+`"}`), `failed: {"do":"fail","to":"`+masked+`"}`)
			a.want(a.call("load", `{"do":"break"}`), "error: broken, ask "+masked)
			a.want(a.call("load", `{"pay":"`+card+`"}`), "refused: deny output.blocked")
			a.want(a.prompt(card, ""), "error: rule output.blocked")

			// A tool's own settings apply to its results and errors, and not to a prompt of its name.
			a.want(a.call("archive", `{"to":"`+shopOwner+`"}`), `{"to":"`+shopOwner+`"}`)
			a.want(a.call("archive", `{"do":"break"}`), "error: broken, ask "+shopOwner)
			a.want(a.prompt(shopOwner, ""), masked)
		},
	},

	"listing": {
		settings: longHold + "describe_rules: true\ntools: {load: {}, notify: {rate_limit: 1/hour}, deploy: {requires: {roles: [ops]}}, wipe: {enabled: false}}",
		has:      offersTools,
		play: func(a *agent) {
			a.want(a.list(), "interlock_request_tool, load, notify (Policy: at most 1/hour.)")
			a.want(a.call("wipe", "{}"), "unknown")
			a.want(a.call("unlisted", "{}"), "unknown")
			a.want(a.call("deploy", "{}"), "refused: deny caller.role")
			a.want(a.call("interlock_request_tool", "{}"), "To ask for one of these tools, give its name as \"tool\":\n- wipe: ")
			a.while(func() {
				a.want(a.call("interlock_request_tool", `{"tool":"wipe"}`), "The tool wipe is on. List the tools again to see how to call it.")
			}, func() { a.answer(true, "ann") })
			a.want(a.list(), "load, notify (Policy: at most 1/hour.), wipe")
			a.want(a.call("wipe", "{}"), "{}")
		},
	},

	"resources": {
		settings: "allowed_dirs: [/srv/docs]\noutput: {mask: [email]}",
		rules:    "package interlock.prompt\n\n" + `deny contains {"rule": "prompt.tone"} if input.args.say == "rude"`,
		has:      speaksMCP,
		play: func(a *agent) {
			a.want(a.read("file:///srv/docs/sub/../a"), "file:///srv/docs/a by "+masked)
			a.want(a.read("file:///srv/docs/../key"), "error: rule path.outside")
			a.want(a.read("file:///srv/docs/absent"), "error: absent, ask "+masked)
			a.want(a.prompt("kind", ""), "kind")
			a.want(a.prompt("rude", ""), "error: rule prompt.tone")
			a.wantLog("allow", "resource shop resource.ok ok", "resource shop resource.ok error", "prompt shop/archive prompt.ok ok")
		},
	},

	"rounds": {
		settings: longHold + "output: {mask: [email]}\ntools: {notify: {mode: ask, rate_limit: 1/day}}",
		rules:    "package interlock.prompt\n\n" + `ask contains {"rule": "prompt.sure"} if input.args.say == "ask"`,
		has:      hasRounds,
		play: func(a *agent) {
			const asks = `{"do":"ask"}`
			a.while(func() { a.want(a.call("notify", asks), "needs input: "+firstRound) }, func() { a.answer(true, "ann") })
			a.want(a.round(a.t.Context(), "notify", asks, "made up"), "refused: deny rate.limit")
			a.want(a.round(a.t.Context(), "notify", `{"do":"else"}`, firstRound), "refused: deny rate.limit")
			a.want(a.round(a.t.Context(), "notify", asks, firstRound), asks)
			a.want(a.round(a.t.Context(), "notify", asks, firstRound), "refused: deny rate.limit")

			a.while(func() { a.want(a.prompt("ask", ""), "needs input: "+firstRound) }, func() { a.answer(true, "ann") })
			a.want(a.prompt("ask", firstRound), "ask")
			a.wantLog("allow", "shop/notify approval.approved ok", "shop/notify approval.resumed ok",
				"prompt shop/archive approval.approved ok", "prompt shop/archive approval.resumed ok")
		},
	},

	"remembering": {
		settings: "tools: {load: {}, refund: {after: {tool: load, match: id}, budget: {arg: n, limit: 5, give_back: true}}}",
		rules: `package interlock
deny contains {"rule": "over"} if input.args.n > input.state.memory.total[input.args.id]
obligation contains {"type": "set_arg", "arg": "total", "value": 4} if input.args.total > 4`,
		onResults: "package interlock.output\n" + `remember contains {"name": "total", "key": input.args.id, "value": input.facts.data.total}`,
		has:       speaksMCP,
		play: func(a *agent) {
			a.call("load", `{"do":"fail","id":"a","total":1}`)
			a.want(a.call("refund", `{"id":"a","n":1}`), "refused: deny tool.prerequisite")
			a.want(a.call("load", `{"id":"a","total":9}`), `{"id":"a","total":4}`)
			a.want(a.call("refund", `{"id":"a","n":5}`), "refused: deny over")
			a.want(a.call("refund", `{"do":"fail","id":"a","n":4}`), `failed: {"do":"fail","id":"a","n":4}`)
			a.call("refund", `{"do":"break","id":"a","n":4}`)
			a.want(a.call("refund", `{"id":"a","n":4}`), `{"id":"a","n":4}`)
			a.want(a.call("refund", `{"id":"a","n":2}`), "refused: deny tool.budget")
		},
	},

	"stopping": {settings: longHold + needsTwo, has: holds, play: func(a *agent) {
		a.while(func() { a.want(a.effect(a.t.Context(), "{}"), "deny") }, func() {
			a.approval(pb.ApprovalPending)
			_, err := a.admin.Stop(a.t.Context(), new(pb.StopRequest))
			check(a.t, err)
		})
		a.wantLog("deny", "shop/archive operator.stop")
	}},

	"outcomes": {settings: "default: allow\noutput: {block: [card]}", has: speaksMCP, play: func(a *agent) {
		a.call("load", "{}")
		a.call("archive", `{"do":"fail"}`)
		a.call("refund", `{"do":"break"}`)
		a.call("deploy", `{"pay":"`+card+`"}`) // its result is withheld, but it has run
		ended := []string{"shop/load tool.default ok", "shop/archive tool.default error", "shop/refund tool.default error", "shop/deploy tool.default ok"}
		ctx, cancel := context.WithCancel(a.t.Context())
		a.while(func() { a.round(ctx, "notify", `{"do":"hang"}`, "") }, func() {
			defer cancel()
			a.wantLog("allow", append(ended, "shop/notify tool.default")...)
		})
		a.wantLog("allow", append(ended, "shop/notify tool.default cancelled")...)
	}},
}

func (s scenario) run(t *testing.T) {
	t.Parallel()
	for name, v := range variants() {
		if !s.has(v) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := &agent{adapter: v.adapter, site: site{t: t, policy: filepath.Dir(writeFile(t, "rules.yaml", s.settings)), state: t.TempDir(), root: t.TempDir()}}
			for name, rules := range map[string]string{"own.rego": s.rules, "results.rego": s.onResults} {
				if rules != "" {
					check(t, os.WriteFile(filepath.Join(a.policy, name), []byte(rules), 0o600))
				}
			}
			a.admin = a.operator("ops")
			a.send, a.client = v.connect(a.site)
			s.play(a)
		})
	}
}

// An agent calls through one adapter, and puts what it gets in words that all adapters share.
type agent struct {
	site
	adapter adapter
	send    sender
	client  *client.Client
	admin   *pdp.Admin
}

func (a *agent) want(got, want string) {
	a.t.Helper()
	if got != want {
		a.t.Errorf("got %q, want %q", got, want)
	}
}

// while runs a call that waits, and beside it what ends the wait.
func (a *agent) while(call, meanwhile func()) {
	done := make(chan struct{})
	a.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		call()
	}()
	meanwhile()
	<-done
}

func (a *agent) effect(ctx context.Context, args string) string {
	effect, forwarded := a.send(ctx, "archive", args)
	if effect != "allow" {
		return effect
	}
	return "allow " + forwarded
}

func (a *agent) call(tool, args string) string { return a.round(a.t.Context(), tool, args, "") }

func (a *agent) round(ctx context.Context, tool, args, state string) string {
	params := mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}
	params.RequestState = state
	result, err := a.client.CallTool(ctx, mcp.CallToolRequest{Params: params})
	switch {
	case errors.Is(err, mcp.ErrInvalidParams):
		return "unknown"
	case err != nil:
		return errorText(err)
	case result.NeedsInput():
		return "needs input: " + result.RequestState
	}
	if effect, rule := a.adapter.refusalIn(result); effect != "" {
		return "refused: " + effect + " " + rule
	}
	if result.IsError && a.adapter.errorsAreResults && args == `{"do":"break"}` {
		return errorText(errors.New(result.Content[0].(mcp.TextContent).Text))
	}
	if result.IsError {
		return "failed: " + result.Content[0].(mcp.TextContent).Text
	}
	return result.Content[0].(mcp.TextContent).Text
}

var errorCore = regexp.MustCompile(`rule \w+\.\w+|\w+, ask \S+`)

// errorText leaves out what each library puts around a message.
func errorText(err error) string {
	if core := errorCore.FindString(err.Error()); core != "" {
		return "error: " + core
	}
	return err.Error()
}

func (a *agent) read(uri string) string {
	result, err := a.client.ReadResource(a.t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
	if err != nil {
		return errorText(err)
	}
	return result.Contents[0].(mcp.TextResourceContents).Text
}

func (a *agent) prompt(say, state string) string {
	params := mcp.GetPromptParams{Name: "archive", Arguments: map[string]string{"say": say}}
	params.RequestState = state
	switch result, err := a.client.GetPrompt(a.t.Context(), mcp.GetPromptRequest{Params: params}); {
	case err != nil:
		return errorText(err)
	case result.NeedsInput():
		return "needs input: " + result.RequestState
	default:
		return result.Description
	}
}

// list gives the shop's tools with their descriptions, which hold only the guard's notes.
func (a *agent) list() string {
	result, err := a.client.ListTools(a.t.Context(), mcp.ListToolsRequest{})
	check(a.t, err)
	var tools []string
	for _, tool := range result.Tools {
		if slices.Contains(shopTools, tool.Name) && tool.Description != "" {
			tool.Name += " (" + tool.Description + ")"
		}
		tools = append(tools, tool.Name)
	}
	slices.Sort(tools)
	return strings.Join(tools, ", ")
}

func (a *agent) operator(name string) *pdp.Admin {
	admin, err := pdp.OpenAdmin(a.state, name)
	check(a.t, err)
	a.t.Cleanup(func() { check(a.t, admin.Close()) })
	return admin
}

// approval waits for one to be in a state, and returns its ID.
func (a *agent) approval(state string) (id string) {
	a.t.Helper()
	if !eventually(func() bool {
		stream, err := a.admin.ListApprovals(a.t.Context(), &pb.ListApprovalsRequest{All: true})
		check(a.t, each(stream, err, func(next *pb.ListApprovalsResponse) error {
			if next.GetApproval().GetState() == state {
				id = next.GetApproval().GetId()
			}
			return nil
		}))
		return id != ""
	}) {
		a.t.Fatalf("no approval is %s", state)
	}
	return id
}

func (a *agent) answer(approve bool, people ...string) {
	a.t.Helper()
	request := &pb.AnswerApprovalRequest{Id: a.approval(pb.ApprovalPending), Approve: approve}
	for _, name := range people {
		_, err := a.operator(name).AnswerApproval(a.t.Context(), request)
		check(a.t, err)
	}
}

// wantLog waits until the calls with an effect are these, each as its name, rule and outcome.
func (a *agent) wantLog(effect string, want ...string) {
	a.t.Helper()
	var got []string
	if !eventually(func() bool {
		got = nil
		stream, err := a.admin.ListAudit(a.t.Context(), &pb.ListAuditRequest{Effect: effect})
		check(a.t, each(stream, err, func(next *pb.ListAuditResponse) error {
			if r := next.GetRecord(); r.Stage == "tool" {
				got = append(got, strings.TrimSpace(wire.Name(r.CallKind, r.Server, r.Tool)+" "+r.Rules[0]+" "+r.Outcome))
			}
			return nil
		}))
		return slices.Equal(got, want)
	}) {
		a.t.Errorf("the audit log has %q, want %q", got, want)
	}
}
