package merge

import (
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

const (
	acknowledged = "notifications/subscriptions/acknowledged"
	// renewTime is how long after a server has ended a subscription it is asked again.
	renewTime = 2 * time.Second
)

// listen opens a subscription at each server, and acknowledges them as one.
func (g *merged) listen(m rpc.Message) {
	key := rpc.Key(m.ID)
	g.mu.Lock()
	g.listening[key] = false
	g.mu.Unlock()
	tasks, _ := rawjson.ParseArray(m.At("params", "notifications", "taskIds"))
	build := func(one *member) rpc.Message {
		var own []rawjson.Value
		for _, task := range tasks {
			if owner, id := g.split(task); owner == one {
				own = append(own, rawjson.Quote(id))
			}
		}
		if tasks == nil {
			return m
		}
		return m.Set(rawjson.Array(own), "params", "notifications", "taskIds")
	}
	var renew func(reply)
	renew = func(r reply) {
		if !r.IsResponse() || speaksOtherRevision(r) {
			return
		}
		time.AfterFunc(renewTime, func() {
			g.mu.Lock()
			open := g.listening[key]
			g.mu.Unlock()
			if open {
				g.ask(r.from, build(r.from), func(answer rpc.Message) { renew(reply{r.from, answer}) })
			}
		})
	}
	g.gather(fanout{to: g.having(m, ""), build: build, later: renew, done: func(all []reply) {
		kept, goOn := g.successes(m, all)
		agreed := rawjson.Value("{}")
		for _, r := range kept {
			agreed = union(agreed, r.Params.Get("notifications"))
		}
		ack := rpc.Newf(`"method":%q,"params":{"_meta":{%q:%s},"notifications":%s}`, acknowledged, rpc.SubscriptionKey, m.ID, agreed)
		if ack.At("params", "notifications", "taskIds") != nil {
			ack = ack.Set(rawjson.Array(tasks), "params", "notifications", "taskIds")
		}
		g.acknowledging.Lock()
		defer g.acknowledging.Unlock()
		g.mu.Lock()
		_, open := g.listening[key]
		g.listening[key] = true
		if !open || !goOn {
			delete(g.listening, key)
		}
		g.mu.Unlock()
		if open && goOn {
			g.deliver(ack)
		}
		for _, r := range all {
			renew(r)
		}
	}})
}

// subscribed reports whether a notification on a subscription may go to the client.
// Nothing may come before the one acknowledgement.
func (g *merged) subscribed(one *member, m rpc.Message) bool {
	key := rpc.Key(m.Meta.Get(rpc.SubscriptionKey))
	g.acknowledging.Lock()
	g.mu.Lock()
	handle, open := one.pending[key], g.listening[key]
	g.mu.Unlock()
	g.acknowledging.Unlock()
	if m.Method == acknowledged && handle != nil {
		handle(m)
	}
	return open && m.Method != acknowledged
}
