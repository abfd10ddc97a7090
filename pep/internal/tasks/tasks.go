// Package tasks remembers which tool started a task, so that the tool's output
// settings apply to a result that is fetched later.
package tasks

import (
	"bytes"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
)

// StartedBy returns the IDs of the tasks in a tool's result. Revisions differ on where one is.
func StartedBy(result []byte) (tasks []string) {
	if !bytes.Contains(result, []byte(`"taskId"`)) {
		return nil
	}
	members, _ := rawjson.ParseObject(result) // anything else starts none
	for _, holder := range []rawjson.Object{members.Inner("task"), members} {
		if id, _ := rawjson.Text(holder.Get("taskId")); id != "" {
			tasks = append(tasks, id)
		}
	}
	return tasks
}

// generation is how many of the latest tasks are sure to be remembered.
const generation = 50_000

// Tools is safe for concurrent use. The zero Tools is empty.
type Tools struct {
	mu           sync.Mutex
	newer, older map[string]string
}

// Add records a task's tool.
func (t *Tools) Add(task, tool string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.newer == nil || len(t.newer) == generation {
		t.newer, t.older = map[string]string{}, t.newer
	}
	t.newer[strings.Clone(task)] = strings.Clone(tool)
}

// Of returns a task's tool, or "" if it is not known.
func (t *Tools) Of(task string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if tool, ok := t.newer[task]; ok {
		return tool
	}
	return t.older[task]
}
