package pdp_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestAMessageIsRecordedOnlyWithAFinding(t *testing.T) {
	withState(t, sendAsks, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		for _, c := range [][3]string{
			{"plain", "message", "indexed 12 files"}, {"secret", "message", "ghp_" + strings.Repeat("aB3x", 9)}, {"result", "tool", "indexed 12 files"},
		} {
			decide(t, p, &pb.DecideRequest{Stage: "output", Tool: c[0], Kind: c[1], Text: &c[2]})
		}
		decide(t, p, &pb.DecideRequest{Stage: "output", Tool: "refused", Kind: "message", ResultJson: "{"})
		must(t, p.Close())
		var tools []string
		for _, r := range records(t, operator(t, "ops"), &pb.ListAuditRequest{All: true}) {
			tools = append(tools, r.GetTool())
		}
		if diff := cmp.Diff([]string{"secret", "result", "refused"}, tools); diff != "" {
			t.Error(diff)
		}
	})
}

func TestALongArgumentLeavesAShortOneOnRecord(t *testing.T) {
	withState(t, sendAsks, func(t *testing.T, p *pdp.PDP, _ pdp.Engine) {
		decide(t, p, call("echo", `{"memo":"`+strings.Repeat("so long ", 9000)+`","amount":9000,"password":"c0rrect-Horse9"}`))
		must(t, p.Close())
		args := records(t, operator(t, "ops"), nil)[0].GetArgs()
		wantParts(t, args, `{"memo":"so long so`, `…","amount":9000,"password":"[masked`)
		if len(args) > 4<<10 {
			t.Errorf("the record has %d bytes of arguments", len(args))
		}
	})
}
