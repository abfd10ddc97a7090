package merge

import (
	"encoding/base64"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// A listKind has the capability that a list needs, the member of the result that
// holds it, and the member of an item that takes the prefix, if any.
type listKind struct{ capability, items, name string }

var lists = map[string]listKind{
	rpc.ListTools:              {"tools", "tools", "name"},
	"prompts/list":             {"prompts", "prompts", "name"},
	"tasks/list":               {"tasks", "tasks", "taskId"},
	"resources/list":           {"resources", "resources", ""},
	"resources/templates/list": {"resources", "resourceTemplates", ""},
}

// list answers with the next page of each server that has one. Its cursor holds theirs.
func (g *merged) list(m rpc.Message, kind listKind) {
	to, build := g.having(m, kind.capability), same(m)
	if cursor := m.Params.Get("cursor"); cursor.Kind() == '"' {
		text, _ := base64.RawURLEncoding.DecodeString(rpc.String(cursor))
		cursors, _ := rawjson.ParseObject(text) // a bad one names no server
		to = slices.DeleteFunc(slices.Clone(g.members), func(one *member) bool { return cursors.Get(one.Name) == nil })
		build = func(one *member) rpc.Message { return m.Set(cursors.Get(one.Name), "params", "cursor") }
		if len(to) == 0 {
			g.deliver(rpc.Failure(m.ID, rpc.CodeInvalidParams, "Invalid cursor"))
			return
		}
	}
	g.gather(fanout{to: to, build: build, later: func(r reply) { g.lateList(m, kind, r) }, done: func(all []reply) {
		pages, goOn := g.successes(m, all)
		if !goOn {
			return
		}
		var items []rawjson.Value
		var result, cursors rawjson.Object
		for _, r := range pages {
			page := r.Inner("result")
			items = append(items, g.items(r.from, page, kind)...)
			if next := rpc.NextCursor(page); next != nil {
				cursors = cursors.With(r.from.Name, next)
			}
		}
		result = result.With(kind.items, rawjson.Array(items))
		if cursors != nil {
			result = result.With("nextCursor", rawjson.Quote(base64.RawURLEncoding.EncodeToString(cursors.JSON())))
		}
		if m.IsModern() {
			result = cacheHints(result, pages, len(all))
		}
		g.deliver(success(m, result))
	}})
}

// lateList has a legacy client list again. It does so once, or a server that is always
// late would keep the client listing.
func (g *merged) lateList(m rpc.Message, kind listKind, r reply) {
	if r.Failed() || m.IsModern() {
		return
	}
	g.mu.Lock()
	told := r.from.announced[m.Method]
	r.from.announced[m.Method] = true
	g.mu.Unlock()
	if !told {
		for _, notice := range rpc.ListsChanged(rawjson.Object{}.With(kind.capability, rawjson.Value("{}"))) {
			g.deliver(notice)
		}
	}
}

func (g *merged) items(one *member, page rawjson.Object, kind listKind) []rawjson.Value {
	items, _ := rawjson.ParseArray(page.Get(kind.items)) // anything else adds nothing
	for i, text := range items {
		item, _ := rawjson.ParseObject(text)
		if kind.name == "" {
			g.noteResource(one, item)
		} else {
			items[i] = item.With(kind.name, one.prefixed(rpc.String(item.Get(kind.name)))).JSON()
		}
	}
	return items
}
