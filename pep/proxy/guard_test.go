package proxy_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestDenialIsAnErrorResult(t *testing.T) {
	r := start(t, setup{})
	r.client.send(write("1", "private/a.txt"))
	line := r.client.expectParts(`"id":1,"result"`, `"isError":true`)
	var got struct {
		Result struct {
			Content []struct{ Text string }
			Meta    map[string]struct{ ID, Rule string } `json:"_meta"`
		}
	}
	check(t, json.Unmarshal([]byte(line), &got))
	text, decision := got.Result.Content[0].Text, got.Result.Meta["interlock/decision"]
	if decision.Rule != "path.forbidden" || decision.ID == "" || !strings.Contains(text, decision.Rule) || !strings.Contains(text, decision.ID) {
		t.Errorf("the denial does not name its rule and ID: %s", line)
	}
	for _, unwanted := range []string{r.work, "structuredContent", "resultType"} {
		if strings.Contains(line, unwanted) {
			t.Errorf("the denial holds %s: %s", unwanted, line)
		}
	}
	if log := r.log.String(); !strings.Contains(log, decision.ID) || !strings.Contains(log, r.work+"/private/a.txt") {
		t.Errorf("the log does not explain the denial: %s", log)
	}

	r.client.send(`{"id":2,"method":"tools/call","params":{"name":"write_file","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`)
	r.client.expectParts(`"resultType":"complete"`, "args.missing")
	r.client.send(call("3", "delete_file", `{"path":"a.txt","confirm":true}`))
	r.client.expectParts(`"isError":true`, "tool.ask", "No person can be asked")
	pass(r.client, r.server, write("4", r.work+"/private-notes/a.txt"))
}

// The harness fails the test if the server gets any of these.
func TestNoSpellingGetsPast(t *testing.T) {
	r := start(t, setup{})
	const bad, good = `{"name":"write_file","arguments":{"path":"/etc/x","content":""}}`, `{"name":"lookup"}`
	for line, want := range map[string]string{
		`{"id":1,"method":"ping","method":"tools/call","params":` + bad + `}`:                            "twice",
		`{"id":1,"method":"tools/call","\u006dethod":"ping","params":` + bad + `}`:                       "twice",
		`{"id":1,"method":"ping","Method":"tools/call","params":` + bad + `}`:                            "spelled",
		`{"id":1,"result":{},"METHOD":"tools/call","params":` + bad + `}`:                                "spelled",
		`{"id":1,"method\u0000":"tools/call","method":"ping","params":` + bad + `}`:                      "spelled",
		`{"id":1,"method":"tools/call","params":` + good + `,"paramſ":` + bad + `}`:                      "spelled",
		`{"id":1,"method":"tools/call","params":` + bad + `,"params":` + good + `}`:                      "twice",
		`{"id":1,"method":"Tools/Call","params":` + bad + `}`:                                            "spelled",
		`{"id":1,"method":" tools/call ","params":` + bad + `}`:                                          "spelled",
		`{"id":1,"method":["tools/call"],"params":` + bad + `}`:                                          "not a string",
		`{"id":1,"method":"tools\u002fcall","params":` + bad + `}`:                                       "path.outside",
		`{"id":1,"method":"tools/call","result":{},"params":` + bad + `}`:                                "path.outside",
		`{"id":null,"method":"tools/call","params":` + bad + `}`:                                         "the id must be",
		`{"id":1,"method":"tools/call","params":["write_file",{"path":"/etc/x"}]}`:                       "-32602",
		`{"id":1,"method":"tools/call","params":{"name":["write_file"]}}`:                                "-32602",
		`{"id":1,"method":"tools/call","params":{"name":"write_file","name":"lookup"}}`:                  "twice",
		`{"id":1,"method":"tools/call","params":{"name":"lookup","Name":"write_file"}}`:                  "spelled",
		`{"id":1,"method":"tools/call","params":{"name":"lookup","arguments":{},"Arguments":{"a":1}}}`:   "spelled",
		`{"id":1,"method":"tools/call","params":{"name":"lookup","arguments":{"a":1},"arguments":null}}`: "twice",
		call("1", "write_file", `{"path":"/etc/x","path":"a","content":""}`):                             "call.invalid",
		call("1", "write_file", `{"path":"a","PATH":"/etc/x","content":""}`):                             "args.ambiguous",
		call("1", "write_file", `"{\"path\":\"/etc/x\"}"`):                                               "call.invalid",
		call("1", "write_file", "{\"path\":\"a\xff\",\"content\":\"\"}"):                                 "call.invalid",
		ping + write("1", "/etc/x"):                       "-32700",
		write("1", "/etc/x") + " // note":                 "-32700",
		strings.TrimSuffix(write("1", "/etc/x"), "}"):     "-32700",
		`[[` + write("1", "/etc/x") + `]]`:                "-32600",
		`[` + write("1", "/etc/x") + `]`:                  "path.outside",
		`[` + strings.Repeat(ping+",", 1000) + ping + `]`: "-32600",
		`[]`: "-32600", `"tools/call"`: "-32600", "Content-Length: 90": "-32700",
	} {
		r.client.send(line)
		if got := r.client.expectParts(); !strings.Contains(got, want) {
			t.Errorf("%.200s\ngot %s, want %s", line, got, want)
		}
	}

	r.client.send(`{"jsonrpc":"2.0","method":"tools/call","params":` + bad + `}`)
	r.client.send(`[{"jsonrpc":"2.0","method":"tools/call","params":` + bad + `}]`)
	smuggler := `{"id":1,"method":"ping","params":` + "\r" + write("1", "/etc/x") + "\r}"
	r.client.send(smuggler)
	r.server.expect(strings.ReplaceAll(smuggler, "\r", " "))
}

func TestBatch(t *testing.T) {
	r := start(t, setup{})
	r.client.send(write("0", "/etc/x")) // a tool's first decision may be so slow that later messages pass it
	r.client.expectParts("path.outside")
	const note = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	r.client.send("[" + strings.Join([]string{write("1", "/etc/x"), "5", write("2", "a.txt"), note, call("3", "lookup", "{}")}, ", ") + "]")
	r.server.expect(write("2", r.work+"/a.txt"))
	r.server.expect(note)
	r.server.expect(call("3", "lookup", "{}"))
	r.server.send("[" + reply("2.0", `{"content":[]}`) + "]")
	pass(r.client, r.server, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
	var responses []json.RawMessage
	check(t, json.Unmarshal([]byte(r.client.expectParts("path.outside", "-32600", reply("2.0", `{"content":[]}`))), &responses))
	if len(responses) != 3 {
		t.Errorf("got %d responses, want 3", len(responses))
	}

	r.client.send("[" + note + "]")
	r.server.expect(note)
}

const list = `{"jsonrpc":"2.0","id":5,"method":"tools/list"}`

func TestHiddenTools(t *testing.T) {
	r := start(t, setup{})
	const kept = `{"name":"lookup","inputSchema":{"properties":{"row":{"maximum":18446744073709551615}}},"outputSchema":{"definitions":{}},"later":1}`
	for range 2 {
		pass(r.client, r.server, list)
		r.server.send(reply("5", `{"later":true,"tools":[{"name":"wipe"},`+kept+`,{"name":"launch"},7],"nextCursor":""}`))
		r.client.expect(reply("5", `{"later":true,"tools":[`+kept+`],"nextCursor":""}`))
	}
	if log := r.log.String(); strings.Count(log, "wipe") != 1 || strings.Count(log, "launch") != 1 || !strings.Contains(log, "list it under tools") {
		t.Errorf("the log should name each hidden tool once, and the way to admit it:\n%s", log)
	}
	for _, tool := range []string{"wipe", "launch", "never_listed"} {
		r.client.send(call("6", tool, `{}`))
		r.client.expect(`{"jsonrpc":"2.0","id":6,"error":{"code":-32602,"message":"Unknown tool: ` + tool + `"}}`)
	}

	r.client.send(call("7", "lookup", `{"ROW":1}`))
	r.client.expectParts("args.ambiguous") // the schema reached the decision
	pass(r.client, r.server, call("8", "lookup", `{"row":1}`))
}

func TestNoSpellingOfAListShowsAHiddenTool(t *testing.T) {
	r := start(t, setup{})
	const tools = `[{"name":"wipe"}]`
	for line, want := range map[string]string{
		reply(`"5"`, `{"tools":`+tools+`}`):                                         `"tools":[]`,
		reply("5", `{"tools":`+tools+`},"method":null`):                             `"tools":[]`,
		reply("5", `{"tools":[],"Tools":`+tools+`}`):                                "must be spelled",
		reply("5", `{"tools":[]},"Result":{"tools":`+tools+`}`):                     "must be spelled",
		`{"jsonrpc":"2.0","id":5,"Result":{"tools":` + tools + "}}\n" + initialized: initialized,
	} {
		pass(r.client, r.server, list)
		r.server.send(line)
		r.client.expectParts(want)
	}
}

// A hooked decider runs a function before each answer.
type hooked struct {
	pep.Decider
	before func(context.Context) error
}

func hook(before func(context.Context) error) setup {
	return setup{wrap: func(d pep.Decider) pep.Decider { return hooked{d, before} }}
}

func (h hooked) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	if err := h.before(ctx); err != nil {
		return nil, err
	}
	return h.Decider.Decide(context.WithoutCancel(ctx), request)
}

func (h hooked) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	if err := h.before(ctx); err != nil {
		return nil, err
	}
	return h.Decider.FilterTools(ctx, request)
}

func TestLostDecisionPoint(t *testing.T) {
	var back atomic.Bool
	r := start(t, hook(func(context.Context) error {
		if back.Load() {
			return nil
		}
		return errors.New("down")
	}))
	tools := reply("5", `{"tools":[{"name":"lookup"}]}`)
	r.client.send(call("1", "lookup", `{}`))
	r.client.expectParts(`"isError":true`, pep.RuleUnavailable)
	pass(r.client, r.server, list)
	r.server.send(tools)
	r.client.expectParts(`"id":5,"error":{"code":-32603`)

	back.Store(true)
	pass(r.client, r.server, call("2", "lookup", `{}`))
	pass(r.client, r.server, list)
	pass(r.server, r.client, tools)
}

func TestSlowDecision(t *testing.T) {
	waiting, release := make(chan struct{}), make(chan struct{})
	r := start(t, hook(func(context.Context) error {
		waiting <- struct{}{}
		<-release
		return nil
	}))
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	r.client.send(call("1", "lookup", `{}`))
	r.client.send(call("2", "lookup", `{}`))
	<-waiting
	<-waiting
	r.client.send(cancel)
	pass(r.client, r.server, ping)
	close(release)
	// A decision that is slow enough gives up its turn.
	if got := []string{r.server.next(), r.server.next()}; !slices.Contains(got, cancel) || !slices.Contains(got, call("2", "lookup", `{}`)) {
		t.Errorf("the server got %q", got)
	}
}
