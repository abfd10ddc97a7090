package install

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
	"github.com/interlock/interlock/pep/hook"
)

// hostTimeout is longer than the hook's own, since a host that gives up runs the call.
const hostTimeout = hook.Timeout + 10*time.Second

// A hookFile is JSON that lists commands under hooks.EVENT[].hooks[].
type hookFile struct {
	path string
	// unit is that of a timeout.
	unit time.Duration
	// A host ignores the whole file if it has what the host does not take.
	takesBOM, takesComments bool
}

type hookGroup struct {
	Matcher string `json:"matcher"`
	Hooks   []any  `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

// A handler is one command in a hookFile, whoever put it there.
type handler struct {
	event        string
	group, index int
	line         string
	isOwn        bool
	// matcher and fields are decoded JSON.
	matcher any
	fields  map[string]any
}

func handlersOf(doc *jsonedit.Document) (handlers []handler) {
	for _, event := range jsonedit.ObjectOf(doc.Get("hooks")).Names() {
		for g, element := range jsonedit.ArrayOf(doc.Get("hooks", event)).Elements {
			group := jsonedit.ObjectOf(&element)
			for i, command := range jsonedit.ArrayOf(group.Get("hooks")).Elements {
				h := handler{event: event, group: g, index: i, matcher: jsonedit.Decode(group.Get("matcher"))}
				h.fields, _ = jsonedit.Decode(&command).(map[string]any)
				h.line, _ = h.fields["command"].(string)
				h.isOwn = hookCall(h.line) != nil
				handlers = append(handlers, h)
			}
		}
	}
	return handlers
}

func (k hookFile) handlers(p *plan) (handlers []handler, err error) {
	err = view(p, k.path, jsonedit.ParseOptional, func(doc *jsonedit.Document) { handlers = handlersOf(doc) })
	return handlers, err
}

func ownOf(handlers []handler) []handler {
	return slices.DeleteFunc(slices.Clone(handlers), func(h handler) bool { return !h.isOwn })
}

func (k hookFile) installed(p *plan, _ host) (*invocation, error) {
	handlers, err := k.handlers(p)
	own := ownOf(handlers)
	if len(own) == 0 {
		return nil, err
	}
	v, err := parseLine(own[0].line, p.home)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.path, err)
	}
	return v, nil
}

// is reports whether a handler is just what add writes.
func (k hookFile) is(h handler, c hook.Command) bool {
	want := map[string]any{"type": "command", "command": c.Line, "timeout": float64(hostTimeout / k.unit)}
	return h.event == c.Event && h.matcher == "*" && reflect.DeepEqual(h.fields, want)
}

func (k hookFile) add(p *plan, h host, v invocation) error {
	return edit(p, k.path, jsonedit.ParseOptional, func(f *file, doc *jsonedit.Document) error {
		missing := h.Commands(v.hook(h))
		var stale []handler
		for _, own := range ownOf(handlersOf(doc)) {
			if i := slices.IndexFunc(missing, func(c hook.Command) bool { return k.is(own, c) }); i >= 0 {
				missing = slices.Delete(missing, i, i+1)
			} else {
				stale = append(stale, own)
			}
		}
		removeHandlers(f, doc, stale)
		var events []string
		for _, c := range missing {
			group := hookGroup{"*", []any{hookCommand{"command", c.Line, int64(hostTimeout / k.unit)}}}
			if err := doc.Append([]string{"hooks", c.Event}, group); err != nil {
				return err
			}
			events = append(events, c.Event)
		}
		if events != nil {
			f.say("+ at %s: %s", strings.Join(events, ", "), shown(v.hook(h)))
		}
		return nil
	})
}

// remove leaves a hook that was written by hand, and puts back one that add replaced.
func (k hookFile) remove(p *plan, h host) error {
	return edit(p, k.path, jsonedit.ParseOptional, func(f *file, doc *jsonedit.Document) error {
		own := ownOf(handlersOf(doc))
		var replaced []handler
		if p.record.of(f).Owner == "" {
			own = slices.DeleteFunc(own, func(found handler) bool { return !k.isAsWritten(p, h, found) })
		} else {
			replaced = slices.DeleteFunc(ownOf(handlersOf(p.original(f))), func(old handler) bool { return k.isAsWritten(p, h, old) })
		}
		removeHandlers(f, doc, own)
		for _, old := range replaced {
			matcher, _ := old.matcher.(string)
			if err := doc.Append([]string{"hooks", old.event}, hookGroup{matcher, []any{old.fields}}); err != nil {
				return err
			}
			f.say("+ at %s: the hook that install replaced", old.event)
		}
		for _, found := range own {
			p.prune(f, doc, "hooks", found.event)
		}
		return nil
	})
}

// isAsWritten reports whether add could have written a handler.
func (k hookFile) isAsWritten(p *plan, h host, found handler) bool {
	v, err := parseLine(found.line, p.home)
	return err == nil && slices.ContainsFunc(h.Commands(v.hook(h)), func(c hook.Command) bool { return k.is(found, c) })
}

// removeHandlers also removes a group that it leaves empty.
func removeHandlers(f *file, doc *jsonedit.Document, handlers []handler) {
	var events []string
	for _, h := range handlers {
		events = append(events, h.event)
	}
	if events != nil {
		f.say("- at %s: Interlock's hook", strings.Join(events, ", "))
	}
	for _, h := range slices.Backward(handlers) {
		groups := jsonedit.ArrayOf(doc.Get("hooks", h.event))
		commands := commandsOf(&groups.Elements[h.group])
		jsonedit.RemoveElement(commands, h.index)
		if len(commands.Elements) == 0 {
			jsonedit.RemoveElement(groups, h.group)
		}
	}
}

func commandsOf(group *hujson.Value) *hujson.Array {
	return jsonedit.ArrayOf(jsonedit.ObjectOf(group).Get("hooks"))
}

func (k hookFile) check(c *checkup, h host, v invocation) error {
	var own []handler
	err := view(c.plan, k.path, jsonedit.ParseOptional, func(doc *jsonedit.Document) {
		own = ownOf(handlersOf(doc))
		if doc.HasBOM() && !k.takesBOM {
			c.fault("it cannot read %s, which starts with a byte order mark: save it without one", k.path)
		}
		if !doc.IsStandard() && !k.takesComments {
			c.fault("it ignores all of %s, which has a comment or a trailing comma: take that out", k.path)
		}
	})
	for _, want := range h.Commands(v.hook(h)) {
		i := slices.IndexFunc(own, func(found handler) bool { return found.event == want.Event })
		if i < 0 {
			c.fault("%s has no %s hook of Interlock's: %s", k.path, want.Event, reinstall)
			continue
		}
		found := own[i]
		timeout, isSet := found.fields["timeout"].(float64)
		switch {
		case found.matcher != nil && !slices.Contains([]any{"", "*", ".*"}, found.matcher):
			c.fault("the %s hook sees only the tools that match %v: %s", want.Event, found.matcher, reinstall)
		case isSet && timeout <= float64(hook.Timeout/k.unit):
			c.fault("the %s hook's timeout is too short, and a call runs after it: %s", want.Event, reinstall)
		case found.fields["async"] == true || found.fields["if"] != nil || found.fields["type"] != "command":
			c.fault("the %s hook is not one that every call waits for: %s", want.Event, reinstall)
		case found.line != want.Line:
			c.fault("the %s hook is not as install writes it, so its failure may not block: %s", want.Event, reinstall)
		}
	}
	c.probe(h, v, func(v invocation) []string { return []string{"sh", "-c", h.Commands(v.hook(h))[0].Line} })
	return err
}
