package point_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/leaktest"
	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestMain(m *testing.M) { leaktest.Main(m, pgtest.Stop) }

// Each tool invites an anomaly: a lost update, a write skew across scopes, a check of labels, and a budget with a key that is used once.
const rules = `package interlock
memory := input.state.memory
n := input.args.n
default counter := 0
counter := memory.counter[n]

allow contains {"rule": "ok"} if input.tool != "count"
allow contains {"rule": sprintf("count.%d", [counter])} if input.tool == "count"
remember contains {"name": "counter", "key": n, "value": counter + 1, "scope": "caller"} if input.tool == "count"

deny contains {"rule": "taken"} if { input.tool == "left"; memory.right[n] }
deny contains {"rule": "taken"} if { input.tool == "right"; memory.left[n] }
remember contains {"name": "left", "key": n, "value": true, "scope": "global"} if input.tool == "left"
remember contains {"name": "right", "key": n, "value": true} if input.tool == "right"
forget contains {"name": name, "key": n} if { input.tool == "free"; some name in ["left", "right"] }

deny contains {"rule": "labelled"} if { input.tool == "label"; n in input.state.labels }
label contains n if input.tool == "label"

deny contains {"rule": "twice"} if { input.tool == "refund"; memory.refunded[n] }
remember contains {"name": "refunded", "key": n, "value": true} if input.tool == "refund"
spend contains {"rule": "budget", "key": n, "amount": 0.1, "limit": 0.2} if input.tool == "refund"
`

const sessions = 3

type step struct {
	tool    string
	session int
	verdict string
}

// A model is what one key n has in the state.
type model struct {
	counter, spent            int
	left                      bool
	right, labelled, refunded [sessions]bool
}

func (m model) apply(s step) (model, string) {
	switch {
	case s.tool == "count":
		m.counter++
		return m, fmt.Sprint("count.", m.counter-1)
	case s.tool == "left" && m.right[s.session], s.tool == "right" && m.left:
		return m, "taken"
	case s.tool == "left":
		m.left = true
	case s.tool == "right":
		m.right[s.session] = true
	case s.tool == "free":
		m.left, m.right[s.session] = false, false
	case s.tool == "label" && m.labelled[s.session]:
		return m, "labelled"
	case s.tool == "label":
		m.labelled[s.session] = true
	case m.refunded[s.session]:
		return m, "twice"
	case m.spent == 2:
		return m, "budget"
	default:
		m.refunded[s.session] = true
		m.spent++
	}
	return m, "ok"
}

// addEnds adds where each order of the steps ends, if it gives their verdicts.
func (m model) addEnds(steps []step, ends map[model]bool) {
	if len(steps) == 0 {
		ends[m] = true
	}
	for i, s := range steps {
		if next, verdict := m.apply(s); verdict == s.verdict {
			next.addEnds(slices.Delete(slices.Clone(steps), i, i+1), ends)
		}
	}
}

// A lockstep is the environment of calls that all read the state before any commits, which is the worst order.
type lockstep struct {
	gate.Live
	arrive func()
	all    *sync.WaitGroup
	// isPlanted commits without checking what was read.
	isPlanted bool
}

func (l lockstep) Commit(ctx context.Context, c *gate.Call, claim state.Claim) (state.Outcome, error) {
	l.arrive()
	l.all.Wait()
	if l.isPlanted {
		claim.Read = nil
	}
	return l.Live.Commit(ctx, c, claim)
}

// findAnomaly runs batches of concurrent calls, and returns the first that no order explains.
func findAnomaly(t *testing.T, points []*point.Point, seed uint64, isPlanted bool) []step {
	t.Helper()
	random, tools := rand.New(rand.NewPCG(seed, 0)), []string{"count", "left", "right", "free", "label", "refund", "refund"}
	args, possible := fmt.Sprintf(`{"n": "%d %t"}`, seed, isPlanted), map[model]bool{{}: true}
	for batch := range 4 {
		steps := make([]step, 6)
		var arrivals, calls sync.WaitGroup
		arrivals.Add(len(steps))
		for i := range steps {
			s := &steps[i]
			s.tool, s.session = tools[random.IntN(len(tools))], random.IntN(sessions)
			worst := lockstep{arrive: sync.OnceFunc(arrivals.Done), all: &arrivals, isPlanted: isPlanted}
			var env gate.Environment = worst
			if batch%2 == 1 { // these race freely
				env = gate.Live{}
			}
			calls.Go(func() {
				defer worst.arrive()
				request := &pb.DecideRequest{Tool: s.tool, ArgsJson: args, Session: fmt.Sprint(s.session)}
				s.verdict = points[i%len(points)].Current().Decide(t.Context(), env, request).GetRule()
			})
		}
		calls.Wait()
		ends := map[model]bool{}
		for m := range possible {
			m.addEnds(steps, ends)
		}
		if possible = ends; len(possible) == 0 {
			return steps
		}
	}
	return nil
}

func TestConcurrentHistoriesAreSerial(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "own.rego")
	if err := os.WriteFile(policy, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, place := range map[string]func(*testing.T) string{"sqlite": (*testing.T).TempDir, "postgres": pgtest.URL} {
		t.Run(name, func(t *testing.T) {
			options := point.Options{State: place(t), Budget: time.Minute, Log: slog.New(slog.DiscardHandler)}
			var points []*point.Point
			for range 3 {
				p, err := point.OpenPath(&policy, options)
				if err != nil {
					t.Fatal(err)
				}
				defer p.Close()
				points = append(points, p)
			}
			caught := 0
			for seed := range uint64(30) {
				if steps := findAnomaly(t, points, seed, false); steps != nil {
					t.Errorf("seed %d: no order gives %v", seed, steps)
				}
				if findAnomaly(t, points, seed, true) != nil {
					caught++
				}
			}
			if caught < 5 {
				t.Errorf("the planted race was caught in only %d histories of 30", caught)
			}
			t.Log("the planted race was caught in", caught)
		})
	}
}
