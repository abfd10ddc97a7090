package session

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/internal/tasks"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

func (s *session) taskKey(id string) string { return strconv.Quote(s.Caller) + id }

// starterOf returns the call that started one of the caller's tasks, or the zero Call.
func (s *session) starterOf(id rawjson.Value) tasks.Call {
	call, _ := s.Tasks.Of(s.taskKey(rpc.String(id)))
	return call
}

// rememberTask runs before the client can know of the task, and so ask for it.
func (s *session) rememberTask(response rpc.Message, info requestInfo) {
	for _, id := range tasks.StartedBy(response.Get("result")) {
		s.Tasks.Add(s.taskKey(id), info.answered())
	}
}

// namesOthersTask reports whether a request is about a task that its caller has not started.
func (s *session) namesOthersTask(m rpc.Message) bool {
	var ids []rawjson.Value
	switch m.Method {
	case "tasks/get", "tasks/result", "tasks/update", "tasks/cancel":
		ids = append(ids, m.Params.Get("taskId"))
	case rpc.Listen:
		wanted := m.Params.Inner("notifications")
		if wanted.Unambiguous("taskIds") != nil {
			return true
		}
		ids, _ = rawjson.ParseArray(wanted.Get("taskIds")) // anything else names none
	}
	return slices.ContainsFunc(ids, func(id rawjson.Value) bool { return s.starterOf(id).Tool == "" })
}

// ownTasks returns a list of tasks without those of other callers. It is for every
// response, since a client can cancel its tasks/list, or use the ID twice.
func (s *session) ownTasks(response rpc.Message) rpc.Message {
	if !bytes.Contains(response.Text, []byte(`"taskId"`)) {
		return response
	}
	listed, err := rawjson.ParseArray(response.At("result", "tasks"))
	if err != nil {
		return response
	}
	return response.Set(rawjson.Array(slices.DeleteFunc(listed, func(text rawjson.Value) bool {
		task, _ := rawjson.ParseObject(text)
		return task.Get("taskId") != nil && s.starterOf(task.Get("taskId")).Tool == ""
	})), "result", "tasks")
}
