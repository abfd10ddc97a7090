package pep_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	p, _ := open(t, "")
	client, address := dial(t)
	serve(t, p, address)
	var callers sync.WaitGroup
	for caller := range 50 {
		callers.Go(func() {
			for n := range 20 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+n%2*1e6)*100*time.Microsecond) // every other one may run out
				id := fmt.Sprint(caller, " ", n)
				d, err := client.Decide(ctx, &pb.DecideRequest{Tool: "pay", Id: id})
				cancel()
				if err == nil && d.GetCallId() != id || err != nil && n%2 == 1 {
					t.Errorf("%s got %v, %v", id, d, err)
				}
			}
		})
	}
	callers.Wait()
}

func TestAWaitForAPrerequisiteEndsBeforeTheCallersDeadline(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rules.yaml")
	must(t, os.WriteFile(file, []byte("memory: {wait_seconds: 60}\ntools: {load: {}, pay: {after: load}}"), 0o600))
	p, err := pdp.Open(file, pdp.WithMemoryState(), pdp.WithLogger(slog.New(slog.DiscardHandler)))
	must(t, err)
	t.Cleanup(func() { p.Close() })
	client, address := dial(t)
	serve(t, p, address)
	_, err = client.Decide(t.Context(), &pb.DecideRequest{Tool: "load"}) // it has no result
	must(t, err)
	var d *pb.DecideResponse
	for range 10 { // a busy machine may be late
		ctx, cancel := context.WithTimeout(t.Context(), 600*time.Millisecond)
		d, err = client.Decide(ctx, &pb.DecideRequest{Tool: "pay"})
		if cancel(); err == nil {
			break
		}
	}
	if d.GetRule() != "tool.prerequisite" {
		t.Errorf("got %v, %v", d, err)
	}
}
