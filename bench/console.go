package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const consoleToken = "a-token-for-the-benchmark"

// console times all the requests that each page makes, over a large log and a small one.
func (b *bench) console() {
	large, small := b.filledConsole(1_000_000), b.filledConsole(10_000)
	defer large.stop()
	defer small.stop()
	for i, page := range large.pages() {
		other := small.pages()[i]
		times := timing.Compare(1, b.each/2, func(int) { large.load(page) }, func(int) { small.load(other) })
		b.add("Console over a million records: "+page.name, "ten thousand", nanoseconds, times[0].P50, times[1].P50)
	}
}

// A filledConsole is logged in to, over a log of known records.
type filledConsole struct {
	*httptest.Server
	stop   func()
	proof  string
	source string
	// The decision in the middle of the log, its session and its time.
	decision, session, time string
	// since is the time of the 500th call before it.
	since string
}

// filledConsole records calls of 20 tools by 50 callers, in sessions of 100. One in ten is denied, by one of 12 rules.
func (b *bench) filledConsole(records int) *filledConsole {
	ctx, dir := context.Background(), must(os.MkdirTemp(b.dir, "console"))
	must(0, writeFiles(dir, map[string]string{
		"rules.yaml": "audit: {max_records: 2000000}\ntools: {\"tool_*\": {}}\n",
		"own.rego":   "package interlock\ndeny contains {\"rule\": input.args.rule, \"reason\": \"it is not allowed\"} if input.args.rule\n",
	}))
	p := must(pdp.Open(dir, pdp.WithState(filepath.Join(dir, ".state")), pdp.WithoutReload(), quiet))
	c := &filledConsole{source: dir}
	for i := range records {
		call := &pb.DecideRequest{
			Server: "bench", Tool: "tool_" + strconv.Itoa(i/10%20), Session: strconv.Itoa(i / 100), ArgsJson: `{"item":` + strconv.Itoa(i) + "}",
			Principal: &pb.Principal{Id: "agent-" + strconv.Itoa(i/100%50)},
		}
		if i%10 == 0 {
			call.ArgsJson = fmt.Sprintf(`{"rule":"own.%d"}`, i/10%12)
		}
		if i == records/2-450 {
			c.since = time.Now().Format(time.RFC3339Nano)
		}
		if d := must(p.Decide(ctx, call)); i == records/2+50 {
			c.decision, c.session, c.time = d.GetId(), call.Session, time.Now().Format(time.RFC3339Nano)
		}
	}
	c.Server = httptest.NewServer(must(p.Console(pdp.ConsoleOptions{Owner: "bench", OwnerToken: consoleToken})))
	c.stop = func() {
		c.Close()
		must(0, p.Close())
	}
	c.Client().Jar = must(cookiejar.New(nil))
	var session struct{ Proof string }
	must(0, json.Unmarshal(c.post("auth/token", `{"token":"`+consoleToken+`"}`), &session))
	c.proof = session.Proof
	if overview := c.post("api/GetOverview", "{}"); !bytes.Contains(overview, fmt.Appendf(nil, `"%d"`, records/10*9)) {
		panic(fmt.Errorf("the overview lacks some of %d records: %s", records, overview))
	}
	for _, request := range []string{fmt.Sprintf(`{"text":%q}`, c.decision), fmt.Sprintf(`{"since":%q,"until":%q}`, c.since, c.time)} {
		if found := c.post("api/SearchAudit", request); !bytes.Contains(found, []byte(`"sequence"`)) {
			panic(fmt.Errorf("%s finds no record: %s", request, found))
		}
	}
	return c
}

// A page is methods of the admin API, each followed by its request.
type page struct {
	name     string
	requests []string
}

func (c *filledConsole) pages() []page {
	source := fmt.Sprintf(`{"source":%q}`, c.source)
	search := func(format string, args ...any) []string {
		return []string{"SearchAudit", fmt.Sprintf(format, args...)}
	}
	return []page{
		{"overview", []string{"GetOverview", `{"window":"3600s"}`}},
		{"overview of 30 days", []string{"GetOverview", `{"window":"2592000s"}`}},
		{"tools", []string{"ListTools", `{"called":true}`}},
		{"approvals", nil},
		{"decisions", search(`{"kind":"decision"}`)},
		{"decisions by one rule", search(`{"kind":"decision","blockedBy":"own.7"}`)},
		{"decisions, where none fits", search(`{"kind":"decision","caller":"nobody"}`)},
		{"a search by words", search(`{"text":"bench/tool_7 own."}`)},
		{"a search by words, where none fits", search(`{"text":"nobody"}`)},
		{"a search by an ID from the middle", search(`{"text":%q}`, c.decision)},
		{"a search by an ID that no record has", search(`{"text":%q}`, c.decision[:24]+"000000000000")},
		{"a time from the middle", search(`{"kind":"decision","since":%q,"until":%q}`, c.since, c.time)},
		{"a decision from the middle", []string{
			"ExplainDecision", `{"id":"` + c.decision + `"}`, "GetSession", fmt.Sprintf(`{"session":%q,"time":%q}`, c.session, c.time),
		}},
		{"policy", []string{"GetDraft", source, "ListRevisions", source, "ListSampleCalls", source}},
	}
}

func (c *filledConsole) load(p page) {
	c.post("api/GetStatus", "{}")
	for i := 0; i < len(p.requests); i += 2 {
		c.post("api/"+p.requests[i], p.requests[i+1])
	}
}

func (c *filledConsole) post(path, body string) []byte {
	request := must(http.NewRequest(http.MethodPost, c.URL+"/console/"+path, bytes.NewBufferString(body)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Interlock-Proof": {c.proof}}
	response, err := c.Client().Do(request)
	must(0, err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		panic(fmt.Errorf("%s: %s", path, answer))
	}
	return answer
}
