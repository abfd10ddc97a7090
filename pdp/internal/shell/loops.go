package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// round follows a loop's body once, and returns how the shell may be at its end or at a jump.
func (w *walk) round(body []*syntax.Stmt, in states) states {
	defer func(was states) { w.jumps = was }(w.jumps)
	w.jumps = nil
	out := w.list(body, in).either()
	return out.and(w.jumps)
}

// forEach follows a round for each value, where those are known.
func (w *walk) forEach(c *syntax.ForClause, in states) (out states) {
	each, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		w.unknown("arithmetic")
		w.substitutionsIn(c.Loop, in)
		return w.repeat(in.folders().with(""), func(in states) states { return w.round(c.Do, in) })
	}
	name := each.Name.Value
	w.sets(name, w.isOwn(name))
	if c.Select || !each.InPos.IsValid() {
		w.unknown("the values of a loop")
		return w.repeat(in, func(in states) states { return w.round(c.Do, in.set(name, "")) })
	}
	defer func(was bool) { w.repeats = was }(w.repeats)
	for _, start := range w.orStart(in) {
		for _, items := range w.readings(each.Items, start) {
			out = out.and(w.rounds(name, items, c.Do, start))
		}
	}
	return out
}

// rounds returns how the shell may be after any of them, since one may break.
func (w *walk) rounds(name string, items []word, body []*syntax.Stmt, start state) states {
	defer w.settle(items)
	at, out := states{start}, states{start}.set(name, "")
	if len(items) == 0 {
		w.round(body, at.set(name, someText))
	}
	for _, item := range items {
		if w.repeated > maxRounds || w.err != nil {
			w.unknown("what a loop does in all its rounds")
			break
		}
		if item.globbed && w.spaced {
			w.unknown("which files a loop gets")
		}
		if item.globbed { // the loop alone can show it
			w.path(Path{Folder: start.folder, Word: item.text, Use: Stat})
		}
		if item.unknown {
			v := w.itemValue(item)
			at = w.repeat(at, func(in states) states { return w.round(body, in.set(name, v)).set(name, "") })
		} else {
			at = w.round(body, at.set(name, exact+value(item.text)))
		}
		out, w.repeats = out.and(at.set(name, "")), true
	}
	return out
}

func (w *walk) itemValue(item word) value {
	if item.open == nil {
		return ""
	}
	if item.acceptText(); !item.open.accepted {
		return ""
	}
	if item.open.files != nil {
		return w.fileOf(item.open.files)
	}
	return someText
}

// while knows the lines that `while read` gets from a pipe, unless its body may take a part of one.
func (w *walk) while(c *syntax.WhileClause, in states, input *output) states {
	defer func(was bool) { w.ownInput = was }(w.ownInput)
	w.ownInput = false
	return w.repeat(in, func(in states) states {
		defer func(was states) { w.jumps = was }(w.jumps)
		w.jumps, w.input = nil, input
		condition, before := w.list(c.Cond, in), w.consumers
		if c.Until {
			condition = outcome{condition.failed, condition.ok}
		}
		out := w.round(c.Do, condition.ok)
		if input != nil && input.files != nil && (w.consumers > before || len(c.Cond) > 1) {
			w.unknown("which lines of its input a loop reads")
		}
		return out.and(condition.failed).and(w.jumps)
	})
}

// repeat follows a part that runs any number of times, until it has forgotten each variable that the part changes.
func (w *walk) repeat(in states, part func(states) states) states {
	defer func(was bool) { w.repeats = was }(w.repeats)
	w.changed = true // by a later command, in an earlier round
	for moves := w.moves; ; w.repeats = true {
		out := in.plus(part(in))
		if w.moves > moves {
			w.unknown("the working folder in a loop")
		}
		next := in.folders().with(out.shared())
		if w.err != nil || len(in) == 0 || slices.Equal(next, in) {
			return out.folders().with(out.shared())
		}
		in = next
	}
}
