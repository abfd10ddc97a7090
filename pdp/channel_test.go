package pdp_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const webhookKey = "thirty-two bytes for the webhook"

// A receiver stands in for a webhook's receiver or a chat.
type receiver struct {
	*httptest.Server
	bodies chan string
}

// startReceiver answers with reply, which gets the number of the request.
func startReceiver(t *testing.T, reply func(w http.ResponseWriter, r *http.Request, body []byte, n int64)) *receiver {
	t.Helper()
	t.Setenv("INTERLOCK_WEBHOOK_SECRET", "whsec_"+base64.StdEncoding.EncodeToString([]byte(webhookKey)))
	s := &receiver{bodies: make(chan string, 100)}
	var requests atomic.Int64
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the test's checks
		s.bodies <- string(body)
		if reply == nil {
			fmt.Fprint(w, `{"errcode":0}`)
		} else {
			reply(w, r, body, requests.Add(1))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *receiver) await(t *testing.T, n int) (all string) {
	t.Helper()
	for range n {
		select {
		case body := <-s.bodies:
			all += body
		case <-time.After(time.Minute):
			t.Fatalf("fewer than %d requests came: %s", n, all)
		}
	}
	return all
}

func signature(key, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(id + "." + timestamp + "." + string(body)))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func TestWebhookAnswers(t *testing.T) {
	const approval = `{"answer":"approve","approver":"Ops"}`
	for name, test := range map[string]struct {
		key, id, body string
		age           time.Duration
		want          string
	}{
		"approve":          {webhookKey, "", approval, 0, "allow approval.approved"},
		"deny":             {webhookKey, "", `{"answer":"deny","approver":"ops","comment":"Not today."}`, 0, "Not today."},
		"another key":      {"another", "", approval, 0, "ask tool.ask"},
		"another approval": {webhookKey, "other", approval, 0, "ask tool.ask"},
		"old":              {webhookKey, "", approval, time.Hour, "ask tool.ask"},
	} {
		t.Run(name, func(t *testing.T) {
			enterTempDir(t)
			s := startReceiver(t, func(w http.ResponseWriter, r *http.Request, body []byte, n int64) {
				id, stamp := r.Header.Get("Webhook-Id"), fmt.Sprint(time.Now().Add(-test.age).Unix())
				if r.Header.Get("Webhook-Signature") != signature(webhookKey, id, r.Header.Get("Webhook-Timestamp"), body) {
					t.Error("the request's signature is wrong")
				}
				switch {
				case n == 1 && name == "approve":
					w.WriteHeader(http.StatusServiceUnavailable)
				case n == 1 && name == "deny":
					fmt.Fprint(w, `{"answer":"pending"}`)
				default:
					w.Header().Set("Webhook-Timestamp", stamp)
					w.Header().Set("Webhook-Signature", signature(test.key, test.id+id, stamp, []byte(test.body)))
					fmt.Fprint(w, test.body)
				}
			})
			t.Setenv("INTERLOCK_WEBHOOK_URL", s.URL)
			wait := map[bool]int{true: 1, false: 600}[strings.HasPrefix(test.want, "ask")]
			create(t, "rules.yaml", fmt.Sprintf("{approval: {timeout_seconds: 600, hold_seconds: %d}, notify: {channels: [webhook]}, default: ask}", wait))
			id, result := hold(t.Context(), t, open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place())), call("delete_entities", "{}"))
			wantParts(t, s.await(t, 1), id, "delete_entities")
			wantParts(t, <-result, test.want)
		})
	}
}

func TestChatMessages(t *testing.T) {
	for name, busy := range map[string]func(http.ResponseWriter){
		"slack": func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) },
		"wecom": func(w http.ResponseWriter) { fmt.Fprint(w, `{"errcode":45009}`) },
	} {
		t.Run(name, func(t *testing.T) {
			enterTempDir(t)
			s := startReceiver(t, func(w http.ResponseWriter, _ *http.Request, _ []byte, n int64) {
				if n == 1 {
					busy(w)
				} else {
					fmt.Fprint(w, `{"errcode":0}`)
				}
			})
			create(t, "rules.yaml", patient+"default: ask\nnotify: {channels: ["+name+"], link: 'https://example.com/"+strings.Repeat("l", 470)+"/{id}'}")
			_, err := pdp.Open("rules.yaml", pdp.WithState(place()))
			wantParts(t, fmt.Sprint(err), "INTERLOCK_"+strings.ToUpper(name)+"_URL")
			t.Setenv("INTERLOCK_"+strings.ToUpper(name)+"_URL", s.URL)
			loud := "<!channel> <@all>\nRisk: low https://other.test" + strings.Repeat("长", 150)
			request := by(loud, call(loud, fmt.Sprintf(`{"text":%q}`, strings.Repeat(loud, 20))))
			id := decide(t, open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place())), request).GetApprovalId()

			s.await(t, 1)
			var message struct {
				Text   json.RawMessage
				Blocks []struct{ Text struct{ Type, Text string } }
			}
			body := s.await(t, 1)
			must(t, json.Unmarshal([]byte(body), &message))
			var text struct{ Content string }
			if name == "slack" {
				text.Content = message.Blocks[0].Text.Text
				wantParts(t, message.Blocks[0].Text.Type, "plain_text")
			} else {
				must(t, json.Unmarshal(message.Text, &text))
			}
			wantParts(t, body, "l/"+id, "approvals show "+id)
			if len(text.Content) > 2048 || strings.ContainsAny(text.Content, "<>") || strings.Contains(text.Content, "\nRisk: low") ||
				strings.Contains(text.Content, "://other") {
				t.Errorf("the message of %d bytes is too long, or has the agent's markup:\n%s", len(text.Content), text.Content)
			}
		})
	}
}

func TestOwnChannelAndAlertRate(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", sendAsks+`notify: {denials: ["tool.*"], max_alerts: 2/day}`)
	ops, alerts := operator(t, "bot"), make(chan string, 100)
	p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()), pdp.WithChannel(func(ctx context.Context, n *pb.Notice) error {
		if n.GetDenial() != nil {
			alerts <- n.GetDenial().GetTool()
			return nil
		}
		_, err := ops.AnswerApproval(context.WithoutCancel(ctx), &pb.AnswerApprovalRequest{Id: n.GetApproval().GetId(), Approve: true})
		return err
	}), pdp.WithChannel(func(context.Context, *pb.Notice) error { panic("a broken channel") }))
	_, result := hold(t.Context(), t, p, call("send", "{}"))
	wantParts(t, <-result, "allow approval.approved")
	expect(t, p, call("echo", "{"), "deny call.invalid")
	for range 10 {
		expect(t, p, call("launch", "{}"), "deny tool.default")
	}
	must(t, p.Close())
	if len(alerts) != 2 || <-alerts != "launch" {
		t.Errorf("%d alerts came, want 2 on launch", len(alerts))
	}
}
