package merge

import (
	"bytes"
	"strings"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

const relatedTask = "io.modelcontextprotocol/related-task"

// taskPaths is where a message can name a task.
var taskPaths = [][]string{
	{"result", "taskId"}, {"result", "task", "taskId"}, {"result", "_meta", relatedTask, "taskId"},
	{"params", "taskId"}, {"params", "_meta", relatedTask, "taskId"},
}

// tag gives the tasks in a server's message its prefix, since two servers may use one ID.
func (one *member) tag(m rpc.Message) rpc.Message { return retag(m, one.prefixed) }

// untag takes it from a client's response.
func (one *member) untag(m rpc.Message) rpc.Message {
	return retag(m, func(id string) rawjson.Value { return rawjson.Quote(strings.TrimPrefix(id, one.Prefix)) })
}

func retag(m rpc.Message, change func(string) rawjson.Value) rpc.Message {
	if !bytes.Contains(m.Text, []byte(`"taskId"`)) {
		return m
	}
	for _, path := range taskPaths {
		if id, ok := rawjson.Text(m.At(path...)); ok {
			m = m.Set(change(id), path...)
		}
	}
	return m
}
