package httpapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	settings = `
allowed_dirs: [work]
sql: {dialect: mysql, max_rows: 5}
admit: profiled
tools:
  bank/pay: {requires: {roles: [finance]}}
  once: {rate_limit: 1/day}
  drop: {mode: ask}`
	rules = `package interlock
deny contains {"rule": "pay.limit", "reason": "too much"} if input.args.amount > 9007199254740992`

	one, many = "/access/v1/evaluation", "/access/v1/evaluations"
	subject   = `"subject":{"type":"identity","id":"a1","properties":{"roles":["finance"]}}`
)

func open(t *testing.T) http.Handler {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"rules.yaml": settings, "pay.rego": rules} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, err := pdp.Open(".", pdp.WithMemoryState())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	auth, err := identity.New(identity.Options{Hosts: []string{"example.com"}})
	if err != nil {
		t.Fatal(err)
	}
	return auth.Wrap(httpapi.New(p))
}

// expect matches "STATUS BODY" against a pattern.
func expect(t *testing.T, h http.Handler, r *http.Request, want string) {
	t.Helper()
	w := httptest.NewRecorder()
	r.Header.Set("X-Request-ID", "r1")
	h.ServeHTTP(w, r)
	if got := fmt.Sprint(w.Code, " ", w.Body); !regexp.MustCompile(want).MatchString(got) || w.Header().Get("X-Request-ID") != "r1" {
		t.Errorf("got %.600s %v, want %s", got, w.Header(), want)
	}
}

func post(path, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	return r
}

func evaluation(tool, args, more string) string {
	return fmt.Sprintf(`{%s,"action":{"name":"tools/call","properties":{"arguments":%s}},"resource":{"type":"tool","id":%q,"properties":{"server":"bank"}}%s}`,
		subject, args, tool, more)
}

func TestEvaluation(t *testing.T) {
	h, pay := open(t), evaluation("pay", `{"amount":9007199254740992}`, `,"unknown":1`)
	but := func(old, text string) string { return strings.Replace(pay, old, text, 1) }
	const yes, no = `^200 {"decision":true,`, `^200 {"decision":false,`
	for _, c := range [][2]string{
		{pay, yes + `"context":{"id":"[^"]+","effect":"allow"`},
		{"\ufeff" + pay + "\r\n", yes},
		{but("992", "993"), no + `.*"rule":"pay.limit"`},
		{but("finance", "dev"), no},
		{but("bank", "shop"), no + `.*"rule":"tool.default"`},
		{but(`"amount"`, `"amount":1,"amount"`), no + `.*"rule":"call.invalid"`},
		{evaluation("pay", `"{}"`, ""), no + `.*"rule":"call.invalid"`},
		{evaluation("drop", "null", ""), no + `.*"effect":"ask"`},
		{evaluation("read_file", `{"path":"a"}`, `,"context":{"cwd":"work"}`), yes + `.*"args":{"path":"[^"]+work.+a"}`},
		{evaluation("read_file", `{"path":"a"}`, ""), no + `.*"rule":"path.outside"`},
		{evaluation("query", `{"sql":"SELECT 1 FROM t LIMIT 5"}`, ""), yes},
		{evaluation("query", `{"sql":"SELECT 1 FROM t"}`, ""), no + `.*"rule":"call.rewrite"`},
		{evaluation("query", `{"sql":"SELECT 1 FROM t"}`, `,"context":{"accepts_rewrite":true}`), yes + `.*"args":{"sql":".*LIMIT 5`},

		{but(subject, `"subject":null`), `^400 subject.type is missing`},
		{but(`"id":"a1"`, `"id":1`), `^400 subject.id must be a string`},
		{but(`["finance"]`, `"finance"`), `^400 subject.properties.roles must be an array of strings`},
		{but("arguments", "Arguments"), `^400 action.properties.arguments must occur once`},
		{but(`"id":"pay"`, `"id":"drop","id":"pay"`), `^400 resource.id must occur once`},
		{but("tools/call", "resources/read"), `^400 .*only tools/call`},
		{but("tools/call", "initialize"), `^400 .*only tools/call`},
		{but("tools/call", "ping"), `^400 .*only tools/call`},
		{evaluation("ping", "{}", ""), `^200 `},
		{but("a1", "\xff"), `^400 .*not UTF-8`},
		{pay[:40], `^400 the body must be a JSON object`},
		{"", `^400 the body is empty`},
	} {
		expect(t, h, post(one, c[0]), c[1])
		expect(t, h, post(many, c[0]), c[1]) // with no evaluations, it is the same API
	}
}

func TestAuthZENTakesOnlyJSON(t *testing.T) {
	h := open(t)
	for path, want := range map[string]string{one: `^400 the Content-Type`, many: `^400 the Content-Type`, "/v1/decide": `^200 `} {
		for _, media := range []string{"text/plain", ""} {
			r := post(path, `{"tool":"echo"}`)
			r.Header.Set("Content-Type", media)
			expect(t, h, r, want)
		}
	}
}

func TestEvaluations(t *testing.T) {
	h := open(t)
	batch := func(semantic string, tools ...string) *http.Request {
		for i, tool := range tools {
			tools[i] = fmt.Sprintf(`{"resource":{"type":"tool","id":%q}}`, tool)
		}
		return post(many, fmt.Sprintf(`{%s,"action":{"name":"call"},"resource":{"type":"tool","id":"drop"},"options":{"evaluations_semantic":%q},"evaluations":[%s]}`,
			subject, semantic, strings.Join(tools, ",")))
	}
	decisions := func(list string) string {
		return `^200 {"evaluations":\[` + regexp.MustCompile(`\w+`).ReplaceAllString(list, `{"decision":$0,"context":{[^{]*}}`) + `\]}`
	}
	expect(t, h, batch("execute_all", "echo", "drop", "echo"), decisions("true,false,true"))
	expect(t, h, batch("deny_on_first_deny", "echo", "drop", "once"), decisions("true,false"))
	expect(t, h, batch("permit_on_first_permit", "drop", "echo", "once"), decisions("false,true"))
	expect(t, h, batch("", "once", "once"), decisions("true,false"))
	expect(t, h, batch("", "", "echo"), `^200 .*false,"context":{"error":{"message":"resource.id is missing","status":400}}},{"decision":true`)
	expect(t, h, batch("first", "echo"), `^400 options.evaluations_semantic must be`)
	expect(t, h, post(many, `{"evaluations":{}}`), `^400 evaluations must be an array`)
	expect(t, h, batch("", make([]string, 1000)...), `^200 `)
	expect(t, h, batch("", make([]string, 1001)...), `^413 .*1000 evaluations`)
	expect(t, h, post(many, `{"context":"`+strings.Repeat("a", 70<<10)+`","evaluations":[{}`+strings.Repeat(",{}", 999)+`]}`), `^413 .*defaults`)
}

func TestDecide(t *testing.T) {
	h := open(t)
	expect(t, h, post("/v1/decide", "{\n  \"tool\": \"query\",\n  \"args\": {\"sql\": \"SELECT 1 FROM t\"}\n}"), `^200 .*"effect":"allow".*LIMIT 5`)
	expect(t, h, post("/v1/decide", `{"tool":"echo","args":{"amount":9007199254740993}}`), `^200 .*"rule":"pay.limit"`)
	expect(t, h, post("/v1/decide", `{"stage":"input","text":"hello"}`), `^200 .*"effect":"allow"`)
	expect(t, h, post("/v1/decide", `{"tool":"echo","arg":{}}`), `^400 .*"effect":"deny".*did you mean`)
	expect(t, h, httptest.NewRequest(http.MethodGet, "/v1/decide", nil), `^405 `)

	large := post("/v1/decide", "{}")
	large.ContentLength = pb.MaxMessageSize + 1
	expect(t, h, large, `^413 .*"effect":"deny".*64 MiB`)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, h, post("/v1/decide", `{"tool":"echo"}`).WithContext(ended), `^503 .*"effect":"deny"`)
	expect(t, h, post(one, evaluation("echo", "{}", "")).WithContext(ended), `^503 `)
}
