package pdp_test

import (
	"testing"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const halted = "deny operator.stop"

func TestAStopHaltsWhatItNames(t *testing.T) {
	withChat(t, "tools: {send: {mode: ask}}", "", "", func(c chat) {
		ops, bystander := operator(c.T, "ops"), c.as("a2", "s2")
		for _, s := range []*pb.StopRequest{{Caller: new("a1")}, {Session: new("s1")}, {Server: new("ma*")}, {}} {
			_, held := hold(c.Context(), c.T, c.next(), c.own(on("mail", call("send", "{}"))))
			s.Comment = "a drill"
			response, err := ops.Stop(c.Context(), s)
			must(c.T, err)
			wantParts(c.T, <-held, halted)
			if pending := approvals(c.T, ops, nil); response.GetWithdrawn() != 1 || len(pending) > 0 {
				c.Errorf("%v has withdrawn %d calls, and left %v", s, response.GetWithdrawn(), pending)
			}
			for _, p := range c.points {
				wantParts(c.T, reaches(c.T, p, c.own(on("mail", call("search", "{}"))), halted).GetReason(), "ops has stopped", "a drill")
			}
			c.expect(on("mail", result("search", total50)), halted)
			c.expect(on("mail", &pb.DecideRequest{Kind: pb.KindResource, ArgsJson: `{"uri":"note://a"}`}), halted)
			expect(c.T, open(c.T, "policy", pdp.EngineCompiled, pdp.WithState(place())), c.own(on("mail", call("search", "{}"))), halted)
			if s.Caller != nil || s.Session != nil || s.Server != nil {
				bystander.expect(on("files", call("search", "{}")), passes)
			}

			_, err = ops.Resume(c.Context(), &pb.ResumeRequest{Caller: s.Caller, Session: s.Session, Server: s.Server})
			must(c.T, err)
			c.expect(on("mail", call("search", "{}")), passes)
			c.expect(on("mail", call("search", "{}")), passes)
		}
	})
}

func TestAStopNamesAnonymousCallersAsListingsDo(t *testing.T) {
	withChat(t, "tools: {search: {}}", "", "", func(c chat) {
		_, err := operator(c.T, "ops").Stop(c.Context(), &pb.StopRequest{Caller: new("anonymous")})
		must(c.T, err)
		reaches(c.T, c.next(), call("search", "{}"), halted)
		c.expect(call("search", "{}"), runs)
	})
}

func TestAStopHoldsInShadowMode(t *testing.T) {
	for _, settings := range []string{"mode: shadow", "shadow_rules: ['*']"} {
		withChat(t, settings, "", "", func(c chat) {
			_, err := operator(c.T, "ops").Stop(c.Context(), new(pb.StopRequest))
			must(c.T, err)
			reaches(c.T, c.next(), call("search", "{}"), halted)
		})
	}
}
