package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/proxy"
)

func TestMessagesArriveAsSent(t *testing.T) {
	r := start(t, setup{})
	for _, id := range []string{`1`, `"1"`, `-0`, `1.5`, `9007199254740993`, `"\u00e9 \"x\""`} {
		pass(r.client, r.server, call(id, "lookup", `{"row":1234567890123456789, "note":"a@example.com","x":1.10e2}`))
		pass(r.server, r.client, reply(id, `{"content":[],"structuredContent":{"row":1234567890123456789},"_meta":{"k":1},"later":true}`))
	}
	pass(r.client, r.server, `{ "later": 1, "method": "tools\/call", "params": {"name": "lookup", "task": {}}, "id": 2 }`)
	pass(r.client, r.server, `{"jsonrpc":"2.0","id":3,"method":"vendor/thing","params":{"a":1,"a":"\ud800"}}`)
	pass(r.server, r.client, reply("3", `{"tools":[{"name":"wipe"}]}`))
	pass(r.server, r.client, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1}}`)
	pass(r.server, r.client, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}`)

	r.client.send("\uFEFF" + ping + "\r\n\r")
	r.server.expect(ping)
}

func TestPolicySeesEveryDigit(t *testing.T) {
	r := start(t, setup{})
	r.client.send(call("1", "lookup", `{"row":1234567890123456788}`))
	r.client.expectParts(`"id":1,`, "row.locked")
	pass(r.client, r.server, call("2", "lookup", `{"row":1234567890123456789}`))
}

func TestRewriteKeepsEverythingElse(t *testing.T) {
	r := start(t, setup{})
	const form = `{"later":[1.0],"id":9007199254740993,"params":{"_meta":{"k":1e400},"arguments":{"n":1234567890123456789,"path":%q,"content":""},"name":"write_file"},"method":"tools/call"}`
	r.client.send(fmt.Sprintf(form, "docs/../a.txt"))
	r.server.expect(fmt.Sprintf(form, r.work+"/a.txt"))
}

func TestLargeMessage(t *testing.T) {
	r := start(t, setup{})
	text := strings.Repeat("x", 13<<20)
	pass(r.client, r.server, call("1", "lookup", `{"text":"`+text+`"}`))
	pass(r.server, r.client, reply("1", `{"content":[{"type":"text","text":"`+text+`"}]}`))
	pass(r.client, r.server, ping)
	pass(r.server, r.client, reply(`"ping"`, `{}`))
}

func TestMessageOverTheLimitFailsAlone(t *testing.T) {
	const limit = 100_000
	r := start(t, setup{options: proxy.Options{MaxMessageSize: limit}})
	large := `{"id":99,"text":"` + strings.Repeat("x", 3*limit) + `","id":98}`
	for _, c := range []struct {
		from, to *peer
		line     string
	}{
		{r.client, r.client, call("7", "lookup", large)},
		{r.client, r.client, `{"method":"tools/call","params":` + large + `,"jsonrpc":"2.0","id":7}`},
		{r.server, r.client, reply("7", large)},
		{r.server, r.client, `{"result": ` + large + `, "id": 7, "jsonrpc": "2.0"}` + "\r"},
		{r.server, r.server, `{"jsonrpc":"2.0","id":7,"method":"sampling/createMessage","params":` + large + `}`},
		{r.client, r.server, reply("7", large)},
	} {
		c.from.send(c.line)
		c.to.expectParts(`"id":7,"error"`, "100000 bytes")
	}
	exact := reply("8", `"`+strings.Repeat("x", limit-len(reply("8", `""`)))+`"`)
	pass(r.server, r.client, exact)
	pass(r.client, r.server, ping)
}

func TestUnreadableMessageFailsAlone(t *testing.T) {
	r := start(t, setup{})
	for _, bad := range []string{`{"a":NaN}`, strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)} {
		for _, c := range []struct {
			from, to *peer
			line     string
		}{
			{r.client, r.client, call("7", "lookup", bad)},
			{r.client, r.client, `{"method":"tools/call","params":` + bad + `,"jsonrpc":"2.0","id":7}`},
			{r.client, r.server, reply("7", bad)},
			{r.server, r.client, reply("7", bad)},
			{r.server, r.client, `{"result":` + bad + `,"jsonrpc":"2.0","id":7}`},
			{r.server, r.server, request("7", "sampling/createMessage", bad)},
		} {
			c.from.send(c.line)
			c.to.expectParts(`"id":7,"error"`, "did not forward")
		}
	}
}

func TestNoiseGoesToTheLogMasked(t *testing.T) {
	r := start(t, setup{})
	for _, line := range []string{
		"warming cache", "", "[1/3] loading", "[]", "42", `{"level":"info","method":"GET","id":1}`, "\x1b[2Jcleared",
		"db at postgres://app:hunter2@localhost/app", "API_KEY=hunter2 set", `{"password": "hunter2 hunter2"}`,
		"Authorization: Bearer hunter2", "using ghp_hunter2hunter2hunter2", "loaded 3 keys, 20 tokens",
	} {
		r.server.send(line)
	}
	pass(r.server, r.client, reply("1", `{}`))
	log := r.log.String()
	for _, want := range []string{"warming cache", "[1/3] loading", "postgres://app:", "localhost/app", "loaded 3 keys, 20 tokens"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
	if strings.Contains(log, "hunter2") || strings.Contains(log, "\x1b") {
		t.Errorf("the log holds a secret or an escape code:\n%s", log)
	}
}

func TestServerRequestsHaveTheirOwnIDs(t *testing.T) {
	r := start(t, setup{})
	pass(r.client, r.server, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	pass(r.server, r.client, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
	pass(r.client, r.server, reply("1", `{"roots":[]}`))
	r.server.send(reply("1", `{"tools":[{"name":"wipe"}]}`))
	r.client.expect(reply("1", `{"tools":[]}`))

	pass(r.client, r.server, call("1", "lookup", `{}`))
	pass(r.server, r.client, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
	pass(r.client, r.server, reply("1", `{"roots":[]}`))
	pass(r.server, r.client, reply("1", `{"content":[]}`))
}

func TestCallsRunAtTheSameTime(t *testing.T) {
	r := start(t, setup{})
	const calls = 600 // more than the queue holds
	for i := range calls {
		r.client.send(call(fmt.Sprint(i), "lookup", `{}`))
	}
	for i := range calls {
		r.server.expect(call(fmt.Sprint(i), "lookup", `{}`))
	}
	for i := range calls {
		pass(r.server, r.client, reply(fmt.Sprint(calls-1-i), `{"content":[]}`))
	}
}
