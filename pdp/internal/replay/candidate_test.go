package replay

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"slices"
	"testing"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestCandidateTakesCallsInTheOrderOfTheirTurns(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("rules.yaml", []byte("tools: {ping: {rate_limit: 1/day}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	var entries []audit.Entry
	options := point.Options{Log: slog.New(slog.NewTextHandler(&log, nil))}
	observed := options
	observed.OnDecision = func(_ *pb.DecideRequest, e audit.Entry) { entries = append(entries, e) }
	live, err := point.OpenPath(new("rules.yaml"), observed)
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCandidate(live.Current().Files, options)
	if err != nil {
		t.Fatal(err)
	}
	ping := &pb.DecideRequest{Tool: "ping"}
	effects := live.Current().Serve(t.Context(), ping).Effect + " " + live.Current().Serve(t.Context(), ping).Effect
	for _, e := range slices.Backward(entries) {
		c.Enqueue(ping, e)
	}
	c.Start(live)
	if err := errors.Join(c.Close(), live.Close()); err != nil || effects != "allow deny" || log.Len() > 0 {
		t.Errorf("%s, %v, and in the log:\n%s", effects, err, &log)
	}
}
