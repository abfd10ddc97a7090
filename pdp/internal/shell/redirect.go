package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walk) redirect(r *syntax.Redirect, s *syntax.Stmt, in states) {
	if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
		w.sets(strings.Trim(r.N.Value, "{}"), false)
	}
	use := Write
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		w.document(r, in)
		return
	case syntax.RdrIn, syntax.DplIn:
		w.piped, use = false, Read
		if r.N != nil && r.N.Value != "0" {
			use = Edit // it could be opened again as /dev/stdout
		}
	case syntax.AppOut, syntax.AppAll, syntax.RdrInOut:
		use = Edit
	}
	w.piped = w.piped && (r.N == nil || r.N.Value != "0") && r.Op != syntax.RdrInOut
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && (r.Op == syntax.RdrAll || r.Op == syntax.AppAll) &&
		len(call.Args) > 0 && call.Args[len(call.Args)-1].Pos().After(r.Pos()) {
		w.unknown("what follows &>, which sh takes for another command")
	}
	for _, at := range w.orStart(in) {
		folder := at.folder
		for _, target := range w.expandAll([]*syntax.Word{r.Word}, at) {
			if r.Op != syntax.DplIn && r.Op != syntax.DplOut || strings.Trim(strings.TrimSuffix(target.text, "-"), "0123456789") != "" {
				w.path(Path{Folder: folder, Word: target.text, Use: use, Redirection: true})
			} else if strings.HasPrefix(target.text, "0") {
				w.unknown("what a copy of the input is used for")
			}
		}
	}
}

// document takes text that the line gives to a command as its input.
func (w *walk) document(r *syntax.Redirect, in states) {
	text := r.Hdoc
	if r.Op == syntax.WordHdoc {
		text = r.Word
	}
	defer func() { w.piped = w.piped || r.N == nil }()
	if text == nil {
		return
	}
	w.Content += int(text.End().Offset() - text.Pos().Offset())
	defer func(was bool) { w.quoted = was }(w.quoted)
	w.quoted = true
	for _, at := range w.orStart(in) {
		w.substitutions(text, at)
		w.printable(text, at)
	}
}
