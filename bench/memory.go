package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var remembering = map[string]string{
	"lookups.rego": `package interlock.output
remember contains {"name": "order", "key": order.id, "value": order} if some order in input.facts.data`,
	"refunds.rego": `package interlock
allow contains {"rule": "refund.ok"} if input.args.amount <= input.state.memory.order[input.args.order].total`,
}

// onBothStores gives a measurement the name of each store, and what makes a new state there.
func (b *bench) onBothStores(measure func(store string, newState func() string)) {
	measure("SQLite", func() string { return must(os.MkdirTemp(b.dir, "state")) })
	postgres := must(pgtest.New())
	defer postgres.Close()
	measure("PostgreSQL", func() string { return must(postgres.Database()) })
}

func (b *bench) memory() { b.onBothStores(b.memoryOn) }

// memoryOn decides a refund in two sessions, each in a state of its own, that have looked up few and many orders.
func (b *bench) memoryOn(store string, newState func() string) {
	ctx, dir := context.Background(), must(os.MkdirTemp(b.dir, "memory"))
	must(0, writeFiles(dir, remembering))
	refundAmong := func(orders int) (*pdp.PDP, func(int)) {
		p := must(pdp.Open(dir, pdp.WithState(newState()), quiet))
		var found []map[string]any
		var refunds []*pb.DecideRequest
		for n := range orders {
			found = append(found, map[string]any{"id": strconv.Itoa(n), "total": 100})
			refunds = append(refunds, request("refund", map[string]any{"order": strconv.Itoa(n), "amount": 50}))
		}
		mustAllow(p.Decide(ctx, &pb.DecideRequest{Stage: "output", Tool: "orders", ResultJson: textResult(string(must(json.Marshal(found))))}))
		return p, func(i int) { mustAllow(p.Decide(ctx, refunds[i*7%orders])) }
	}
	large, ofLarge := refundAmong(10_000)
	small, ofSmall := refundAmong(10)
	times := timing.Compare(2000, b.each, ofLarge, ofSmall)
	b.add("A decision with 10,000 remembered keys, audited, on "+store, "one with 10", nanoseconds, times[0].P50, times[1].P50)
	must(0, large.Close())
	must(0, small.Close())
}

func mustAllow(d *pb.DecideResponse, err error) {
	if must(d, err).GetEffect() != pb.EffectAllow {
		panic(d.GetReason())
	}
}

const entitled = `package interlock
allow contains {"rule": "user.entitled"} if data.users[input.principal.id].plan == "pro"`

func (b *bench) liveData() { b.onBothStores(b.liveDataOn) }

// liveDataOn changes one of 50,000 users in the state, and in a policy's file.
func (b *bench) liveDataOn(store string, newState func() string) {
	ctx, dir := context.Background(), must(os.MkdirTemp(b.dir, "data"))
	usersWith := func(plan string) string {
		users := map[string]any{}
		for n := range 50_000 {
			users[fmt.Sprint("u", n)] = map[string]string{"plan": plan}
		}
		return string(must(json.Marshal(users)))
	}
	must(0, writeFiles(dir, map[string]string{
		"live/rules.yaml": "live_data: [users]", "live/own.rego": entitled, "file/own.rego": entitled, "file/users/data.json": usersWith("free"),
	}))
	state, call := newState(), &pb.DecideRequest{Tool: "export", Principal: &pb.Principal{Id: "u7"}}
	live, admin := must(pdp.Open(filepath.Join(dir, "live"), pdp.WithState(state), quiet)), must(pdp.OpenAdmin(state, "bench"))
	must(admin.PutData(ctx, &pb.PutDataRequest{Path: "users", ValueJson: usersWith("free")}))
	revision := live.Revision()
	untilInForce := func(path, value, effect string) int64 {
		start := time.Now()
		must(admin.PutData(ctx, &pb.PutDataRequest{Path: path, ValueJson: value}))
		for must(live.Decide(ctx, call)).GetEffect() != effect {
			time.Sleep(100 * time.Microsecond)
		}
		return int64(time.Since(start))
	}
	var slowest int64
	for range 10 {
		slowest = max(slowest, untilInForce("users/u7/plan", `"pro"`, pb.EffectAllow), untilInForce("users/u7/plan", `"free"`, pb.EffectDeny))
	}
	whole := untilInForce("users", usersWith("pro"), pb.EffectAllow)
	if live.Revision() != revision {
		panic("a change of live data has made a new revision")
	}

	file := must(pdp.Open(filepath.Join(dir, "file"), pdp.WithState(state), pdp.WithoutReload(), quiet))
	must(0, writeFiles(dir, map[string]string{"file/users/data.json": usersWith("pro")}))
	start := time.Now()
	must(0, file.Reload(ctx))
	mustAllow(file.Decide(ctx, call))
	reload := int64(time.Since(start))
	b.add("From a put of one of 50,000 users to its being in force, the slowest of 20, on "+store, "a reload of them", nanoseconds, slowest, reload)
	b.add("The same for a put of all", "a reload of them", nanoseconds, whole, reload)
	for _, closer := range []interface{ Close() error }{file, admin, live} {
		must(0, closer.Close())
	}
}
