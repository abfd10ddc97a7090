package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/pdp/internal/programs"
)

func (w *walk) list(statements []*syntax.Stmt, in states) outcome {
	out := stay(in)
	for _, statement := range statements {
		out = w.statement(statement, out.either())
	}
	return out
}

func (w *walk) statement(s *syntax.Stmt, in states) outcome {
	input := w.input
	w.input, w.output = nil, nil
	if !w.step() {
		return stay(in)
	}
	if len(in) > maxFolders {
		in = w.few(in.folders()).with("")
	}
	defer func(was bool) { w.piped = was }(w.piped)
	w.piped = w.piped && !s.Background
	in = w.redirections(s, in)
	if s.Background || slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return !dropsErrors(r) }) {
		input = nil
	}
	out := w.compound(s.Cmd, in, input)
	if s.Background || slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return !dropsErrors(r) && (r.Op != syntax.RdrIn || r.N != nil) }) {
		w.output = nil
	}
	if len(s.Redirs) > 0 {
		out.failed = out.failed.and(in) // if one fails, the command does not run
	}
	switch {
	case s.Background || s.Coprocess:
		return stay(in)
	case s.Negated:
		return stay(out.either())
	default:
		return out
	}
}

func dropsErrors(r *syntax.Redirect) bool {
	return r.N != nil && r.N.Value == "2" && r.Op == syntax.RdrOut && r.Word.Lit() == "/dev/null"
}

func (w *walk) redirections(s *syntax.Stmt, in states) states {
	if c, ok := s.Cmd.(*syntax.CallExpr); ok && len(s.Redirs) > 0 {
		for _, a := range c.Assigns { // shells differ on which comes first
			in = in.set(a.Name.Value, "")
		}
	}
	for _, r := range s.Redirs {
		w.redirect(r, s, in)
	}
	return in
}

// compound leaves w.output set only for a command or a pipe.
func (w *walk) compound(command syntax.Command, in states, input *output) outcome {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return w.call(c, in, input)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return w.pipe(c, in)
		}
	}
	defer func() { w.output = nil }()
	switch c := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return w.binary(c, in)
	case *syntax.Block:
		return w.list(c.Stmts, in)
	case *syntax.Subshell:
		w.list(c.Stmts, in)
	case *syntax.IfClause:
		return w.conditional(c, in)
	case *syntax.CaseClause:
		return stay(w.choice(c, in))
	case *syntax.TestClause:
		w.extendedTest(c, in)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return stay(in.and(w.statement(c.Stmt, in).either())) // in sh, time is a program
		}
	case *syntax.WhileClause:
		return stay(w.while(c, in, input))
	case *syntax.ForClause:
		return stay(w.forEach(c, in))
	case *syntax.DeclClause:
		return stay(w.declare(c, in))
	case *syntax.FuncDecl:
		w.unknown("a function")
		w.statement(c.Body, in.folders().with(""))
	default:
		w.unknown("arithmetic or a coprocess")
		w.substitutionsIn(c, in)
		return stay(in.folders().with(""))
	}
	return stay(in)
}

func (w *walk) binary(c *syntax.BinaryCmd, in states) outcome {
	first := w.statement(c.X, in)
	if c.Op == syntax.AndStmt {
		second := w.statement(c.Y, first.ok)
		return outcome{second.ok, first.failed.and(second.failed)}
	}
	second := w.statement(c.Y, first.failed)
	return outcome{first.ok.and(second.ok), second.failed}
}

func (w *walk) pipe(c *syntax.BinaryCmd, in states) outcome {
	w.statement(c.X, in)
	if c.Op == syntax.Pipe {
		w.input = w.output
	}
	defer func(was bool) { w.ownInput = was }(w.ownInput)
	w.piped, w.ownInput = true, true
	// Some shells run the end of a pipe in the shell itself.
	return stay(in.and(w.statement(c.Y, in).either()))
}

func (w *walk) conditional(c *syntax.IfClause, in states) outcome {
	if c == nil || !w.step() {
		return stay(in)
	}
	if len(c.Cond) == 0 { // else
		return w.list(c.Then, in)
	}
	condition := w.list(c.Cond, in)
	return stay(w.list(c.Then, condition.ok).either().and(w.conditional(c.Else, condition.failed).either()))
}

// choice takes a case, in which an item may go on to the next.
func (w *walk) choice(c *syntax.CaseClause, in states) states {
	w.compared(c.Word, in)
	out := in
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			w.compared(pattern, in)
		}
		after := w.list(item.Stmts, in).either()
		if out = out.and(after); item.Op != syntax.Break {
			in = in.and(after)
		}
	}
	return out
}

// compared takes a word that the shell only compares.
func (w *walk) compared(text *syntax.Word, in states) {
	for _, at := range w.orStart(in) {
		w.substitutions(text, at)
		w.printable(text, at)
	}
}

func (w *walk) call(c *syntax.CallExpr, in states, input *output) (out outcome) {
	var printed []*output
	for _, at := range w.orStart(in) {
		vars, set := at.vars, w.assignments(c, at)
		if len(c.Args) == 0 {
			after := states{{at.folder, set}}
			out = outcome{out.ok.and(after), out.failed.and(after)}
			continue
		}
		for _, a := range c.Assigns { // it lasts after some built-ins
			vars = vars.set(a.Name.Value, "")
		}
		for _, words := range w.readings(c.Args, at) {
			one := w.simple(words, state{at.folder, vars}, input)
			out = outcome{out.ok.and(one.ok), out.failed.and(one.failed)}
			printed = append(printed, w.output)
		}
	}
	if w.output = nil; len(printed) == 1 {
		w.output = printed[0]
	}
	if len(in) == 0 {
		return outcome{}
	}
	return out
}

// assignments takes those before a command, and returns the variables with them.
func (w *walk) assignments(c *syntax.CallExpr, at state) variables {
	for _, a := range c.Assigns {
		if len(c.Args) > 0 && c.Args[0].Lit() == "read" && a.Name.Value == "IFS" && a.Value == nil && a.Array == nil && a.Index == nil {
			continue // it only keeps the spaces around a line
		}
		at.vars = w.assign(a, at, len(c.Args) > 0)
	}
	return at.vars
}

// simple takes one reading of a command.
func (w *walk) simple(words []word, at state, input *output) outcome {
	defer w.settle(words)
	w.vars, w.input, w.output = at.vars, input, nil
	defer func() { w.input = nil }()
	if len(words) > 0 && words[0].text == "read" {
		if set := w.read(words[1:]); set != nil {
			return w.readLine(known(words), set, at, input)
		}
	}
	moved := w.run(words, nil, at.folder)
	if len(words) > 0 && slices.Contains([]string{"break", "continue"}, words[0].text) {
		w.jumps = w.jumps.and(states{at})
	}
	return outcome{moved.ok.with(w.vars), moved.failed.with(w.vars)}
}

func (w *walk) readLine(words, set []string, at state, input *output) outcome {
	w.Commands = append(w.Commands, Command{Words: words, Written: words, Group: programs.Readers, Entry: "read", Does: "read sets variables"})
	w.consumers++
	out, line := stay(states{at}), someText
	if input != nil && input.files != nil && len(set) == 1 {
		list := input.files.split()
		if input.files.endsInNUL && slices.Contains(words, "-r") && slices.Contains(words, "-d") {
			list = input.files.trimmed()
		}
		line = w.fileOf(list)
	}
	for _, name := range set {
		out = outcome{out.ok.set(name, line), out.failed.set(name, "")}
	}
	return out
}

func (w *walk) substitutionsIn(node syntax.Node, in states) {
	for _, at := range w.orStart(in) {
		w.substitutions(node, at)
	}
}

// substitutions follows the statements that are anywhere inside a node, and notes what they print.
func (w *walk) substitutions(node syntax.Node, at state) {
	defer func(was bool) { w.quoted = was }(w.quoted)
	in := states{at}
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			w.quoted = w.quoted || n.Backquotes
			w.list(n.Stmts, in)
			if n.TempFile || n.ReplyVar {
				w.hidden("what ${ …; } changes in the shell")
			}
			if w.outputs == nil {
				w.outputs = map[*syntax.CmdSubst]*output{}
			}
			if w.outputs[n] = nil; len(n.Stmts) == 1 {
				w.outputs[n] = w.output
			}
			return false
		case *syntax.Stmt:
			in = in.and(w.statement(n, in).either())
			return false
		}
		return w.err == nil
	})
}
