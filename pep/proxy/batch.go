package proxy

import (
	"fmt"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
)

const maxBatch = 1000

var errBatchSize = fmt.Errorf("a batch must hold from 1 to %d messages", maxBatch)

// A batch gathers the responses to requests that came as one array.
type batch struct {
	out       *writer
	mu        sync.Mutex
	open      int
	responses []rawjson.Value
}

func (b *batch) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open++
}

// settle takes a response, or nil for one that will not come. After the last, it
// sends them all.
func (b *batch) settle(response rawjson.Value) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if response != nil {
		b.responses = append(b.responses, response)
	}
	if b.open--; b.open == 0 && len(b.responses) > 0 {
		b.out.send(rawjson.Array(b.responses))
	}
}

// batches knows which batch waits for which response.
type batches struct {
	mu      sync.Mutex
	waiting map[string][]*batch
}

func (all *batches) expect(id rawjson.Value, b *batch) {
	b.expect()
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.waiting == nil {
		all.waiting = map[string][]*batch{}
	}
	all.waiting[key(id)] = append(all.waiting[key(id)], b)
}

// settle reports whether a batch was waiting for the ID.
func (all *batches) settle(id, response rawjson.Value) bool {
	all.mu.Lock()
	waiting := all.waiting[key(id)]
	if len(waiting) > 1 {
		all.waiting[key(id)] = waiting[1:]
	} else {
		delete(all.waiting, key(id))
	}
	all.mu.Unlock()
	if len(waiting) > 0 {
		waiting[0].settle(response)
	}
	return len(waiting) > 0
}
