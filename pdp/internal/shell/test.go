package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/pdp/internal/programs"
)

const (
	comparisons names = "= == != -eq -ne -lt -le -gt -ge"
	fileTests   names = "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S"
)

// compares reports whether the arguments of test only compare text, and accepts them if so.
// In any longer form, a value could be taken for an operator.
func compares(name string, args []word) bool {
	if name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	if len(args) != 3 && len(args) > 0 && args[0].text == "!" {
		args = args[1:]
	}
	isMany := func(arg word) bool { return arg.globbed || arg.open != nil && !arg.open.printable }
	if slices.ContainsFunc(args, isMany) || (len(args) != 2 || !names("-n -z").Has(args[0].text)) && (len(args) != 3 || !comparisons.Has(args[1].text)) {
		return false
	}
	for _, arg := range args {
		arg.acceptText()
	}
	return true
}

// extendedTest takes [[ ]].
func (w *walk) extendedTest(c *syntax.TestClause, in states) {
	w.Commands = append(w.Commands, Command{Words: []string{"[["}, Group: programs.Readers, Entry: "[[", Does: "[[ only reads"})
	w.condition(c.X, in)
}

func (w *walk) condition(expression syntax.TestExpr, in states) {
	if !w.step() {
		return
	}
	switch e := expression.(type) {
	case *syntax.Word:
		w.compared(e, in)
	case *syntax.ParenTest:
		w.condition(e.X, in)
	case *syntax.UnaryTest:
		switch op := e.Op.String(); {
		case names("! -n -z").Has(op):
			w.condition(e.X, in)
		case fileTests.Has(op):
			w.operands(in, w.stat, e.X)
		default:
			w.unknown("what [[ %s ]] evaluates", op)
			w.substitutionsIn(e, in)
		}
	case *syntax.BinaryTest:
		switch op := e.Op.String(); {
		case names("-nt -ot -ef").Has(op):
			w.operands(in, w.stat, e.X, e.Y)
		case strings.HasPrefix(op, "-"):
			w.operands(in, w.number, e.X, e.Y)
		default:
			w.condition(e.X, in)
			w.condition(e.Y, in)
		}
	}
}

func (w *walk) operands(in states, take func(word, string), expressions ...syntax.TestExpr) {
	for _, expression := range expressions {
		source, ok := expression.(*syntax.Word)
		if !ok {
			w.unknown("what [[ ]] evaluates")
			w.substitutionsIn(expression, in)
			continue
		}
		for _, at := range w.orStart(in) {
			for _, words := range w.readings([]*syntax.Word{source}, at) {
				for _, operand := range words {
					take(operand, at.folder)
				}
				w.settle(words)
			}
		}
	}
}

func (w *walk) stat(operand word, folder string) {
	p := Path{Folder: folder, Word: operand.text, Use: Exists}
	if operand.globbed { // an error would show the name
		p.Use = Stat
	}
	w.path(p)
}

// number takes an operand of -eq, which Bash evaluates as arithmetic.
func (w *walk) number(operand word, _ string) {
	if operand.globbed || strings.Trim(operand.text, digits) != "" {
		w.unknown("arithmetic")
	}
}
