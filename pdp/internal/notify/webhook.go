package notify

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/interlock/interlock/pdp/internal/actions"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A signer signs as the Standard Webhooks specification says.
type signer []byte

func (key signer) signature(id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (key signer) sign(id string, body []byte) http.Header {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	return http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {now}, "Webhook-Signature": {key.signature(id, now, body)}}
}

// signed reports whether a reply is signed for one approval, and lately.
func (key signer) signed(id string, header http.Header, body []byte) bool {
	const tolerance = 5 * time.Minute
	timestamp := header.Get("Webhook-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	want := []byte(key.signature(id, timestamp, body))
	return err == nil && time.Since(time.Unix(seconds, 0)).Abs() < tolerance &&
		slices.ContainsFunc(strings.Fields(header.Get("Webhook-Signature")), func(got string) bool { return hmac.Equal([]byte(got), want) })
}

// pollTime is the wait before a receiver that says "pending" is asked again.
const pollTime = time.Second

// webhook takes its answer from the reply, so that no process need listen for one.
func webhook(address string, recorder *actions.Recorder) (Channel, error) {
	const minKey = 24
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(os.Getenv("INTERLOCK_WEBHOOK_SECRET")), "whsec_"))
	if err != nil || len(key) < minKey {
		return nil, fmt.Errorf("INTERLOCK_WEBHOOK_SECRET must hold at least %d bytes in base64, as from `openssl rand -base64 32`", minKey)
	}
	return func(ctx context.Context, notice *pb.Notice) error {
		body, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(notice)
		id := cmp.Or(notice.Approval.GetId(), notice.Denial.GetId())
		for again := true; again && err == nil; {
			var header http.Header
			var reply []byte
			err = retry(ctx, func() (err error) {
				header, reply, err = post(ctx, address, signer(key).sign(id, body), body)
				return err
			})
			again = false
			if err == nil && notice.Approval != nil {
				again, err = takeAnswer(ctx, recorder, id, signer(key).signed(id, header, reply), reply)
			}
			if again {
				select {
				case <-ctx.Done():
					return nil
				case <-time.After(pollTime):
				}
			}
		}
		return err
	}, nil
}

// takeAnswer reports whether the receiver may have more to say.
func takeAnswer(ctx context.Context, recorder *actions.Recorder, id string, signed bool, reply []byte) (again bool, err error) {
	var r struct {
		Answer   string   `json:"answer"`
		Approver string   `json:"approver"`
		Comment  string   `json:"comment"`
		Groups   []string `json:"groups"`
	}
	switch readable := json.Unmarshal(reply, &r) == nil; {
	case !readable && signed && r.Answer != "":
		return false, errors.New(`in an answer, "approver" and "comment" must be strings, and "groups" an array of strings`)
	case !readable || r.Answer == "": // it has only taken note
		return false, nil
	case r.Answer == "pending":
		return true, nil
	case !signed:
		return false, errors.New("the answer's signature is missing, wrong or old, so it was ignored")
	case r.Answer != "approve" && r.Answer != "deny" || strings.TrimSpace(r.Approver) == "":
		return false, errors.New(`an answer needs "answer" as approve, deny or pending, and an "approver"`)
	}
	a, err := recorder.Answer(context.WithoutCancel(ctx), state.Answer{
		ID: id, Operator: strings.ToLower(strings.TrimSpace(r.Approver)), Groups: r.Groups, Approve: r.Answer == "approve", Comment: r.Comment,
	})
	if errors.Is(err, state.ErrNotAllowed) { // another person must answer
		return true, nil
	}
	return a.GetState() == pb.ApprovalPending, err
}
