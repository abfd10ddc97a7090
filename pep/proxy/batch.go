package proxy

import (
	"fmt"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// A batch gathers the responses to requests that came as one array.
type batch struct {
	open      int
	responses []rawjson.Value
	size      int // of those from servers
}

// maxBatched is the most bytes of responses that wait for the rest of their batches.
const maxBatched = 64 << 20

var errBatched = fmt.Errorf("%d MiB of answers are already waiting for the rest of their batches", maxBatched>>20)

// batches knows which batch waits for which response. Its methods return the text
// that is now complete, or nil.
type batches struct {
	mu      sync.Mutex
	waiting map[string][]*batch
	size    int // of them all
}

func (all *batches) expect(in rpc.Intake) rawjson.Value {
	all.mu.Lock()
	defer all.mu.Unlock()
	b := new(batch)
	for _, refusal := range in.Refusals {
		b.responses = append(b.responses, refusal.Text)
	}
	for _, m := range in.Messages {
		if m.IsRequest() {
			b.open++
			all.waiting[rpc.Key(m.ID)] = append(all.waiting[rpc.Key(m.ID)], b)
		}
	}
	return b.complete()
}

// settle takes a response, or nil for one that will not come.
func (all *batches) settle(id, response rawjson.Value) rawjson.Value {
	all.mu.Lock()
	defer all.mu.Unlock()
	key, found := rpc.Find(all.waiting, id)
	if !found {
		return response
	}
	b := all.waiting[key][0]
	if all.waiting[key] = all.waiting[key][1:]; len(all.waiting[key]) == 0 {
		delete(all.waiting, key)
	}
	if all.size+len(response) > maxBatched && response != nil {
		response = rpc.Dropped(id, errBatched).Text
	}
	b.open--
	if response != nil {
		b.responses = append(b.responses, response)
	}
	b.size += len(response)
	all.size += len(response)
	if b.open == 0 {
		all.size -= b.size
	}
	return b.complete()
}

func (b *batch) complete() rawjson.Value {
	if b.open > 0 || len(b.responses) == 0 {
		return nil
	}
	return rawjson.Array(b.responses)
}
