package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/internal/approver"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// markup changes the marks by which a chat would take an agent's text for a mention or a link.
// JSON stays JSON.
var markup = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "://", `:\/\/`, "@", "[at]", "＠", "[at]")

// hostLike finds the dots by which a chat knows a host with no scheme: in an IPv4 address, after
// www, and before a letter. A browser takes the East Asian ones for dots too.
var (
	hostLike = regexp.MustCompile(`\d+(\.\d+){3,}|(?i:www)[.。．｡]|\.\pL|[。．｡][A-Za-z]`)
	dots     = strings.NewReplacer(".", "[.]", "。", "[。]", "．", "[．]", "｡", "[｡]")
)

// inert returns a text that can neither mention, nor link, nor start a line.
func inert(text string) string {
	return hostLike.ReplaceAllStringFunc(markup.Replace(wire.Visible(text)), dots.Replace)
}

// fit cuts twice, since to make a text inert makes it longer.
func fit(text string, most int, cut func(string, int) string) string {
	return cut(inert(cut(text, most)), most)
}

// plainRule is an ID such as the library's. Any other may have been made of an agent's text.
var plainRule = regexp.MustCompile(`^[a-z_]+\.[a-z_]+$`)

func describeCall(caller, name, args string, rules []string) string {
	ids := slices.Clone(rules)
	for i, rule := range ids {
		if !plainRule.MatchString(rule) {
			ids[i] = fit(rule, 120, abridge.Text)
		}
	}
	var compact bytes.Buffer
	if args = abridge.JSON(args, 4<<10); json.Compact(&compact, []byte(args)) == nil {
		args = compact.String() // a line break would be spelt out, and that is JSON only within a string
	}
	return fmt.Sprintf("Tool: %s\nCaller: %s\nRules: %s\nArguments: %s\n", fit(name, 120, abridge.Text),
		fit(cmp.Or(caller, "anonymous"), 80, abridge.Text), abridge.Text(strings.Join(ids, ", "), 120), fit(args, 800, abridge.JSON))
}

// describe returns a notice as text of at most 2,000 bytes, which both services
// take. It has our own lines last, and no line break from the agent.
func describe(notice *pb.Notice) (title, text string) {
	if d := notice.Denial; d != nil {
		text = describeCall(d.Caller, wire.Name(d.CallKind, d.Server, d.Tool), d.Args, d.Rules) + "Decision: " + d.Id
		if notice.Skipped > 0 {
			text += fmt.Sprintf("\n%d denials before this one were not reported.", notice.Skipped)
		}
		return "Interlock denied a call", text
	}
	a, title := notice.Approval, "A call waits for approval"
	if a.Kind == pb.KindEnable {
		title = "An agent asks for a disabled tool"
	}
	text = describeCall(a.Caller, wire.Name(a.Kind, a.Server, a.Tool), a.ArgsJson, a.Rules)
	if len(a.Quorums) > 0 {
		text += "Needs: " + fit(approver.Awaited(a), 200, abridge.Text) + "\n"
	}
	return title, text + fmt.Sprintf("Risk: %s. It times out at %s.\nSee all of it: interlock approvals show %s",
		a.Risk, a.Deadline.AsTime().Format("15:04:05 UTC"), a.Id)
}

// chat posts at the pace that a service allows.
func chat(address string, pace *rate.Limiter, message func(*pb.Notice) any, check func(reply []byte) error) Channel {
	return func(ctx context.Context, notice *pb.Notice) error {
		body, err := json.Marshal(message(notice))
		if err != nil {
			return err
		}
		return retry(ctx, func() error {
			if err := pace.Wait(ctx); err != nil {
				return err
			}
			_, reply, err := post(ctx, address, http.Header{}, body)
			if err != nil {
				return err
			}
			return check(reply)
		})
	}
}

type object = map[string]any

// slack takes one message a second, and 3,000 characters in a section.
func slack(address string) Channel {
	return chat(address, rate.NewLimiter(1, 1), func(notice *pb.Notice) any {
		title, text := describe(notice)
		blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": title + "\n" + text, "emoji": false}}}
		if notice.Link != "" {
			link := strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", "|", "%7C").Replace(notice.Link)
			blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "text": "<" + link + "|Open the approval>"}})
		}
		return object{"text": title, "blocks": blocks, "unfurl_links": false}
	}, func([]byte) error { return nil })
}

// wecom takes 20 messages a minute, of 2,048 bytes. It reports errors with status 200.
func wecom(address string) Channel {
	const busy, tooOften = -1, 45009
	return chat(address, rate.NewLimiter(rate.Every(3*time.Second), 1), func(notice *pb.Notice) any {
		title, text := describe(notice)
		return object{"msgtype": "text", "text": object{"content": strings.TrimSpace(title + "\n" + text + "\n" + notice.Link)}}
	}, func(reply []byte) error {
		var status struct {
			Code *int `json:"errcode"`
		}
		if json.Unmarshal(reply, &status) != nil || status.Code == nil {
			return errors.New("the answer is not WeCom's")
		}
		err := fmt.Errorf("WeCom answered errcode %d", *status.Code)
		switch *status.Code {
		case 0:
			return nil
		case busy, tooOften:
			return laterError{error: err}
		default:
			return err
		}
	})
}
