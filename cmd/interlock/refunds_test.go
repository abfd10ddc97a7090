//go:build unix

package main

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock/internal/pgtest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The budget has room for 100 refunds, which floating point would not add up to.
const refundRules = `package interlock
order := sprintf("%d", [input.args.n])
allow contains {"rule": "refund.ok"} if input.tool == "refund"
deny contains {"rule": "refund.twice"} if input.state.memory.refunded[order]
remember contains {"name": "refunded", "key": order, "value": true, "scope": "global"}
spend contains {"rule": "refund.budget", "key": "all", "amount": 19.99, "limit": 1999, "per": "day"}
`

func onEachStore(t *testing.T, test func(f *fleet)) {
	t.Helper()
	for name, place := range map[string]func(*testing.T) string{"sqlite": (*testing.T).TempDir, "postgres": pgtest.URL} {
		t.Run(name, func(t *testing.T) {
			test(startFleetOf(t, place(t), 3, map[string]string{"refunds.rego": refundRules}))
		})
	}
}

// refunds makes 1,000 calls, five for each order, and returns their outcomes. No order may pass twice.
func (f *fleet) refunds(decide func(i int, call *pb.DecideRequest) string) counts {
	f.Helper()
	var refunded sync.Map
	return race(1000, 50, func(i int) string {
		got := decide(i, by(strconv.Itoa(i%7), "refund", i/5))
		if got == "allow refund.ok" {
			if _, again := refunded.LoadOrStore(i/5, true); again {
				f.Errorf("order %d was refunded twice", i/5)
			}
		}
		return got
	})
}

// spent returns the budget's total, and how many orders are remembered.
func (f *fleet) spent() (total string, orders int) {
	f.Helper()
	budgets, err := f.ops.ListBudgets(f.Context(), new(pb.ListBudgetsRequest))
	check(f.T, each(budgets, err, func(next *pb.ListBudgetsResponse) error {
		total += next.GetBudget().GetSpent()
		return nil
	}))
	entries, err := f.ops.ListMemory(f.Context(), new(pb.ListMemoryRequest))
	check(f.T, each(entries, err, func(*pb.ListMemoryResponse) error {
		orders++
		return nil
	}))
	return total, orders
}

func TestRacingRefundsSpendABudgetExactly(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(f *fleet) {
		got := f.refunds(func(i int, call *pb.DecideRequest) string {
			return outcome(f.replicas[i%3].client.Decide(f.Context(), call))
		})
		f.want(got["allow refund.ok"], 100)
		f.want(got["deny refund.twice"]+got["deny refund.budget"], 900)
		f.want(fmt.Sprintln(f.spent()), "1999 100\n")
	})
}

func TestKilledReplicasOverspendNothing(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(f *fleet) {
		var allowed atomic.Int32
		got := f.refunds(func(_ int, call *pb.DecideRequest) string {
			got := f.decide(call)
			if got == "allow refund.ok" {
				if n := allowed.Add(1); n == 20 || n == 60 {
					check(f.T, f.replicas[n/60].Process.Kill())
				}
			}
			return got
		})
		if n := got["allow refund.ok"]; n < 60 || n > 100 { // an answer may have died with its replica
			f.Errorf("got %v", got)
		}
		f.want(fmt.Sprintln(f.spent()), "1999 100\n")
		f.Log(got)
	})
}
