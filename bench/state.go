package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var stateful = map[string]string{
	"rules.yaml": "default: allow\ntools: {limited: {rate_limit: 1000000/s}}",
	"own.rego": `package interlock
spend contains {"rule": "daily", "key": input.args.customer, "amount": input.args.amount, "limit": 1e12, "per": "day"} if input.tool == "spend"
remember contains {"name": "last", "key": input.args.customer, "value": input.args.amount} if input.tool in {"remember", "update"}
deny contains {"rule": "lower"} if {
	input.tool in {"recall", "update"}
	input.args.amount < input.state.memory.last[input.args.customer]
}`,
}

// statefulTools starts with one that needs no state.
var statefulTools = []struct{ name, does string }{
	{"plain", ""}, {"limited", "has a rate limit"}, {"spend", "spends"}, {"remember", "remembers"},
	{"recall", "reads the memory"}, {"update", "reads and remembers"},
}

// statefulCalls returns an operation for each of those.
func statefulCalls(p *pdp.PDP) (operations []func(int)) {
	for _, tool := range statefulTools {
		calls := make([]*pb.DecideRequest, distinctCalls)
		for i := range calls {
			calls[i] = request(tool.name, map[string]any{"customer": strconv.Itoa(i), "amount": 19.99})
			calls[i].Principal = &pb.Principal{Id: fmt.Sprint("agent-", i%fleetCallers)}
		}
		operations = append(operations, func(i int) { mustAllow(p.Decide(context.Background(), calls[i])) })
	}
	return operations
}

// state times what the state adds to a call in this process, with the audit log on.
func (b *bench) state() {
	dir, postgres := must(os.MkdirTemp(b.dir, "state")), must(pgtest.New())
	defer postgres.Close()
	must(0, writeFiles(dir, stateful))
	for _, store := range [][2]string{{"SQLite", filepath.Join(dir, ".state")}, {"PostgreSQL", must(postgres.Database())}} {
		p := must(pdp.Open(dir, pdp.WithState(store[1]), quiet))
		times := timing.Compare(distinctCalls, b.each, statefulCalls(p)...)
		for i, tool := range statefulTools[1:] {
			b.add(fmt.Sprintf("On %s, a call that %s, mean", store[0], tool.does), "one that needs no state", nanoseconds, times[i+1].Mean, times[0].Mean)
		}
		must(0, p.Close())
	}
}
