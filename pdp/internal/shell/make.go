package shell

import (
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// makeOptions looks at the options in a group such as -sE, and for a makefile that comes from a pipe.
func (w *walk) makeOptions(c *invocation) {
	options, _ := split(c.args, c.Valued())
	for _, o := range options {
		w.checkOption(c, o.name)
		if c.Paths.MayMean(o.name) && (!o.hasValue || o.value.text == "-" || isOrdinary(o.value.text)) {
			w.hidden("what make %s does", o.name)
		}
	}
}

// makefileAfter takes the arguments after the first target, which an entry such as make test does not see.
func (w *walk) makefileAfter(c *invocation, rest []word) {
	options, _ := split(rest, c.Valued())
	for _, o := range options {
		if c.Paths.MayMean(o.name) {
			w.hidden("what make %s does", o.name)
		}
	}
}

// makeVariable reports whether an assignment is one plain word in any recipe, as V=1 and PKG=./parser/... are.
func (w *walk) makeVariable(name, text string) (isPlain bool) {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digits
	isPlain = strings.Trim(name, alphanumeric) == "" && strings.Trim(text, alphanumeric+"./:,+-") == "" && !programs.NamesProgram(name)
	if !isPlain {
		w.sets(name, false)
	}
	return isPlain
}
