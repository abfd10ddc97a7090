package pdptest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Recorder is a decision point that allows everything, and notes what it is told of results.
// Its decisions on calls have the IDs d1, d2 and so on.
type Recorder struct {
	// WantsArgs is what those decisions say.
	WantsArgs bool
	// Before, if set, sees each request first.
	Before func(*pb.DecideRequest)
	// Decider is nil: nobody is asked.
	pep.Decider

	mu    sync.Mutex
	calls int
	lines []string
}

// Decide notes an output as its kind, tool, arguments and decision, and "failed" if it says so.
func (r *Recorder) Decide(_ context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	if r.Before != nil {
		r.Before(request)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if request.Stage == "" {
		r.calls++
		return &pb.DecideResponse{Effect: pb.EffectAllow, Id: fmt.Sprint("d", r.calls), WantsArgs: r.WantsArgs}, nil
	}
	words := []string{cmp.Or(request.Kind, pb.KindTool), request.Tool, request.ArgsJson, request.ResultOf}
	if request.Failed {
		words = append(words, "failed")
	}
	r.lines = append(r.lines, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
	return &pb.DecideResponse{Effect: pb.EffectAllow}, nil
}

// ReportOutcome notes the decision and its outcome.
func (r *Recorder) ReportOutcome(_ context.Context, request *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, request.DecisionId+" "+request.Outcome)
	return new(pb.ReportOutcomeResponse), nil
}

// FilterTools shows every tool.
func (r *Recorder) FilterTools(_ context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	response := new(pb.FilterToolsResponse)
	for _, tool := range request.Tools {
		response.Tools = append(response.Tools, &pb.ToolVisibility{Name: tool.Name, Visible: true})
	}
	return response, nil
}

// WatchTools returns at once, since nothing changes.
func (r *Recorder) WatchTools(context.Context, *pb.WatchToolsRequest, func()) error { return nil }

// Expect waits for as many notes as are wanted, and compares all since the last time.
func (r *Recorder) Expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		r.mu.Lock()
		got, r.lines = append(got, r.lines...), nil
		r.mu.Unlock()
		if len(got) >= len(want) || time.Now().After(deadline) {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the decision point got\n%.200q\nwant\n%.200q", got, want)
	}
}
