package mcpgo

import (
	"context"
	"runtime"
	"sync"
	"weak"

	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep/internal/tasks"
)

// A taskStart brings a task's ID and its call together. A plain tool that runs as a task is
// decided on another goroutine, so either may come first.
type taskStart struct {
	into *tasks.Calls

	mu   sync.Mutex
	id   string
	call tasks.Call
}

// taskStart returns that of the request which ctx belongs to.
func (p *protector) taskStart(ctx context.Context) *taskStart {
	fresh := &taskStart{into: &p.tasks}
	request := server.RequestProtocolInfoFromContext(ctx)
	if request == nil {
		return fresh
	}
	start, known := p.starts.LoadOrStore(weak.Make(request), fresh)
	if !known {
		runtime.AddCleanup(request, p.starts.Delete, any(weak.Make(request)))
	}
	return start.(*taskStart)
}

func (s *taskStart) allowed(call tasks.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.call = call
	s.record()
}

func (s *taskStart) created(id, tool string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = id
	s.call.Tool = tool
	s.record()
}

// record needs the lock.
func (s *taskStart) record() {
	if s.id != "" {
		s.into.Add(s.id, s.call)
		s.call.Args = nil // the store bounds them, and the server keeps a task's request alive
	}
}
