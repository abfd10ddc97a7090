// Package tasks remembers which call started a task, so that a result that is fetched
// later is checked as that call's.
package tasks

import (
	"bytes"
	"slices"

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

// Stage reads what a server sends for a call. It is pending if it only says how a task stands,
// and failed if it holds a task that has ended in an error.
func Stage(answer []byte) (pending, failed bool) {
	if StartedBy(answer) == nil {
		return false, false
	}
	members, _ := rawjson.ParseObject(answer) // it was just read
	has := func(name string) bool { return members.Get(name) != nil && members.Get(name).Kind() != 'n' }
	pending = !slices.ContainsFunc([]string{"content", "structuredContent", "result", "error"}, has)
	return pending, has("error") || string(members.Inner("result").Get("isError")) == "true"
}
