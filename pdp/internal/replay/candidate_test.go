package replay

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"slices"
	"testing"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/gate"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestCandidateTakesCallsInTheOrderOfTheirTurns(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("rules.yaml", []byte("tools: {ping: {rate_limit: 1/day}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	var entries []audit.Entry
	options := gate.Options{Log: slog.New(slog.NewTextHandler(&log, nil))}
	witnessed := options
	witnessed.Witness = func(_ *pb.DecideRequest, e audit.Entry) { entries = append(entries, e) }
	live, err := gate.Open(new("rules.yaml"), witnessed)
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCandidate(live.Files(), options)
	if err != nil {
		t.Fatal(err)
	}
	ping := &pb.DecideRequest{Tool: "ping"}
	effects := live.Decide(t.Context(), ping).Effect + " " + live.Decide(t.Context(), ping).Effect
	for _, e := range slices.Backward(entries) {
		c.Witness(ping, e)
	}
	c.Start(live.Point)
	if err := errors.Join(c.Close(), live.Close()); err != nil || effects != "allow deny" || log.Len() > 0 {
		t.Errorf("%s, %v, and in the log:\n%s", effects, err, &log)
	}
}
