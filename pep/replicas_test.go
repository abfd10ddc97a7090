package pep_test

import (
	"context"
	"encoding/json"
	"net"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestReplicasShareCallsAndCountALostOneOnce(t *testing.T) {
	a, b, client := newFleet(t, "tools: {pay: {rate_limit: 8/hour}}").pair()
	request := &pb.DecideRequest{Tool: "pay"} // each use of it is a new call
	want := func(effect string) {
		t.Helper()
		if d, err := client.Decide(t.Context(), request); err != nil || d.Effect != effect || d.CallId != "" {
			t.Fatalf("got %v, %v; want %s", d, err, effect)
		}
	}
	for range 4 {
		want(pb.EffectAllow)
	}
	if a.calls.Load() != 2 || b.calls.Load() != 2 {
		t.Errorf("the replicas had %d and %d calls", a.calls.Load(), b.calls.Load())
	}
	a.loseAnswer.Store(true)
	for range 4 {
		want(pb.EffectAllow)
	}
	want(pb.EffectDeny)
	if !a.dead.Load() {
		t.Error("no answer was lost")
	}
}

func TestReplicaThatDrainsGetsNoCalls(t *testing.T) {
	a, _, client := newFleet(t, "default: allow").pair()
	a.point.Drain()
	eventually(t, "it is left out", func() bool {
		before := a.calls.Load()
		for range 4 {
			must(t, reach(t, client))
		}
		return a.calls.Load() == before
	})
}

func TestHeldCallMovesToAnotherReplica(t *testing.T) {
	f := newFleet(t, sendAsks)
	a, b, client := f.pair()
	request := &pb.DecideRequest{Tool: "send"}
	asked, err := a.point.Decide(t.Context(), request)
	must(t, err)
	decided := make(chan *pb.DecideResponse, 1)
	go func() {
		response, err := client.AwaitApproval(t.Context(), &pb.AwaitApprovalRequest{ApprovalId: asked.ApprovalId, Call: request})
		if err != nil {
			t.Error(err)
		}
		decided <- response.GetDecision()
	}()
	first, second := busy(t, a, b)
	first.stop()
	eventually(t, "the other holds the call", func() bool { return second.calls.Load() > 0 })
	_, err = f.admin.AnswerApproval(t.Context(), &pb.AnswerApprovalRequest{Id: asked.ApprovalId, Approve: true})
	must(t, err) // it has not been withdrawn
	if d := <-decided; d.GetRule() != "approval.approved" || d.GetApprovalId() != asked.ApprovalId {
		t.Errorf("got %v", d)
	}
}

func TestWatchMovesToAnotherReplica(t *testing.T) {
	f := newFleet(t, "default: allow")
	a, b, client := f.pair()
	changed, ended := make(chan bool), make(chan error, 1)
	go func() { ended <- client.WatchTools(t.Context(), new(pb.WatchToolsRequest), func() { changed <- true }) }()
	next := func() {
		t.Helper()
		select {
		case <-changed:
		case err := <-ended:
			t.Fatal(err)
		}
	}
	next()
	first, second := busy(t, a, b)
	first.stop()
	next()
	_, err := f.admin.SwitchTool(t.Context(), &pb.SwitchToolRequest{Tool: "pay"})
	must(t, err)
	next()
	second.stop()
	if <-ended == nil {
		t.Error("the watch ended well with no replica left")
	}
}

func TestReplicaThatNeverSawTheListAgrees(t *testing.T) {
	f := newFleet(t, "changed_tools: hold\ntools: {pay: {}, order: {}}")
	a, b := f.start(anyPort), f.start(anyPort)
	lister, _ := newGuard(f.dial(a.Addr().String()))
	for _, definition := range []string{`{"description":"old"}`, `{"description":"new"}`} {
		_, err := lister.Filter(t.Context(), "", []pep.Tool{{Name: "order", Definition: json.RawMessage(definition)}})
		must(t, err)
	}
	guard, _ := newGuard(f.dial(b.Addr().String()))
	unfit := pep.Call{Tool: "pay", Args: json.RawMessage(`{"sum":"all"}`), Schema: json.RawMessage(`{"properties":{"sum":{"type":"number"}}}`)}
	wantRefusal(t, guard.Check(t.Context(), unfit), pb.EffectDeny, "args.schema")
	eventually(t, "the changed tool is held", func() bool { return guard.Check(t.Context(), call("order", `{}`)).Rule == "tool.changed" })
}

func TestNameWithSeveralAddresses(t *testing.T) {
	if probe, err := net.Listen("tcp", "127.0.0.2:0"); err != nil || probe.Close() != nil {
		t.Skip("it needs a second loopback address")
	}
	f, files := newFleet(t, "default: allow"), pdptest.NewCertificates(t, t.TempDir())
	a := f.start(anyPort, pdp.WithTLS(files.Certificate, files.Key))
	port := strings.TrimPrefix(a.Addr().String(), "127.0.0.1")
	b := f.start("127.0.0.2"+port, pdp.WithTLS(files.Certificate, files.Key))
	resolveTo(t, [4]byte{127, 0, 0, 1}, [4]byte{127, 0, 0, 2})
	client := f.dial("pdp.test"+port, pep.WithCA(files.CA))
	reachAll(t, client, a, b)
	a.stop()
	for range 4 {
		must(t, reach(t, client))
	}
}

// resolveTo serves DNS to this process, with the same addresses for any name.
func resolveTo(t *testing.T, addresses ...[4]byte) {
	t.Helper()
	conn, err := net.ListenPacket("udp", anyPort)
	must(t, err)
	usual := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = usual; conn.Close() })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}
	go func() {
		for packet := make([]byte, 1500); ; {
			var m dnsmessage.Message
			n, from, err := conn.ReadFrom(packet)
			if err != nil || m.Unpack(packet[:n]) != nil {
				return
			}
			m.Response, m.Authoritative = true, true
			for _, address := range addresses {
				if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
					m.Answers = append(m.Answers, dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address}})
				}
			}
			answer, _ := m.Pack() // a failure shows as a name that is not found
			_, _ = conn.WriteTo(answer, from)
		}
	}()
}
