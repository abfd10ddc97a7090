package sensitive

import "slices"

// isOpaque reports whether the walk is at a handle that the client must be able
// to send back to the server.
func (w *walker) isOpaque() bool {
	if !w.isResult || w.layer > 0 || len(w.path) != 1 {
		return false
	}
	key := w.path[0].key
	return key == "requestState" || key == "nextCursor" || key == "progressToken" || key == "taskId" || key == "requestId"
}

// isExempt reports whether the path ends with an exempt field. MCP's own keys are
// not fields, or exempting "text" would exempt everything.
func (w *walker) isExempt() bool {
	if len(w.Exempt) == 0 {
		return false
	}
	if path := w.path; w.isResult && w.layer == 0 {
		if len(path) > 1 && path[0].key == "result" { // of a task
			path = path[1:]
		}
		if key := path[0].key; key == "content" || key == "contents" || key == "messages" {
			return false
		}
	}
	return slices.ContainsFunc(w.Exempt, func(field []string) bool {
		for i := len(w.path) - 1; i >= 0 && len(field) > 0; i-- {
			if !w.path[i].inArray {
				if w.path[i].key != field[len(field)-1] {
					return false
				}
				field = field[:len(field)-1]
			}
		}
		return len(field) == 0
	})
}
