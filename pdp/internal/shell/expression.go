package shell

import (
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// A findExpression is being read. It knows tests of names and types, and takes any other for one that may hold.
type findExpression struct {
	*programs.Program
	rest     []word
	oddRoots bool // versions print the paths below them in different ways

	maxDepth                    int
	hasAction, noPrune, refused bool
}

// A candidate is an entry that the expression is tried on.
type candidate struct {
	name             string
	entry            fs.DirEntry
	depth            int
	selected, pruned bool
}

// A findTest says whether it may hold and whether it may fail. Sure says that find is certain to get to it.
type findTest func(c *candidate, sure bool) (mayHold, mayFail bool)

func either(*candidate, bool) (mayHold, mayFail bool) { return true, true }

// selector returns nil if the expression is not understood.
func (e *findExpression) selector() selector {
	test := either
	if len(e.rest) > 0 {
		test = e.or(0)
	}
	if e.refused || len(e.rest) > 0 {
		return nil
	}
	return func(name string, entry fs.DirEntry, depth int) (selected, enter bool) {
		c := candidate{name: name, entry: entry, depth: depth}
		mayHold, _ := test(&c, true)
		return c.selected || mayHold && !e.hasAction, depth < e.maxDepth && (!c.pruned || e.noPrune)
	}
}

func (e *findExpression) take(wanted names) bool {
	found := len(e.rest) > 0 && wanted.Has(e.rest[0].text)
	if found {
		e.rest = e.rest[1:]
	}
	return found
}

func (e *findExpression) next() string {
	if len(e.rest) == 0 || e.rest[0].globbed {
		e.refused, e.rest = true, nil
		return ""
	}
	text := e.rest[0].text
	e.rest = e.rest[1:]
	return text
}

func not(test findTest) findTest {
	return func(c *candidate, sure bool) (mayHold, mayFail bool) {
		mayFail, mayHold = test(c, sure)
		return mayHold, mayFail
	}
}

func both(first, second findTest) findTest {
	return func(c *candidate, sure bool) (mayHold, mayFail bool) {
		if mayHold, mayFail = first(c, sure); !mayHold {
			return false, true
		}
		holds, fails := second(c, sure && !mayFail)
		return holds, mayFail || fails
	}
}

func (e *findExpression) or(nesting int) findTest {
	test := e.and(nesting)
	for e.take("-o -or") {
		test = not(both(not(test), not(e.and(nesting))))
	}
	return test
}

func (e *findExpression) and(nesting int) findTest {
	test := e.term(nesting)
	for len(e.rest) > 0 && !names(") -o -or").Has(e.rest[0].text) {
		e.take("-a -and")
		test = both(test, e.term(nesting))
	}
	return test
}

func (e *findExpression) term(nesting int) findTest {
	switch {
	case nesting > maxWrapping:
		e.refused, e.rest = true, nil
		return either
	case e.take("! -not"):
		return not(e.term(nesting + 1))
	case e.take("("):
		test := e.or(nesting + 1)
		closed := e.take(")")
		e.refused = e.refused || !closed
		return test
	default:
		return e.primary()
	}
}

func (e *findExpression) primary() findTest {
	if len(e.rest) > 0 && e.rest[0].text == "-exec" {
		e.rest = e.rest[min(commandEnd(e.rest)+1, len(e.rest)):]
		return e.action()
	}
	switch name := e.next(); name {
	case "-print", "-print0":
		return e.action()
	case "-name", "-iname", "-path", "-ipath":
		return e.glob(name, e.next())
	case "-type":
		return typeTest(e.next())
	case "-prune":
		return func(c *candidate, sure bool) (mayHold, mayFail bool) {
			c.pruned = c.pruned || sure
			return true, false
		}
	case "-maxdepth":
		depth, err := strconv.Atoi(e.next())
		e.refused = e.refused || err != nil || e.maxDepth != maxListed
		e.maxDepth = depth
	case "-mindepth":
		e.noPrune = true
		e.next()
	case "-empty", "-readable", "-writable", "-executable", "-xdev", "-quit":
	default:
		e.refused = e.refused || !e.Text.Has(name) && !e.Paths.Has(name) || name == "-printf"
		e.next()
	}
	return either
}

func (e *findExpression) action() findTest {
	e.hasAction = true
	return func(c *candidate, _ bool) (mayHold, mayFail bool) {
		c.selected = true
		return true, true
	}
}

// glob knows patterns whose only wildcard is *. It is in doubt about a root, whose name is as it was written.
func (e *findExpression) glob(test, pattern string) findTest {
	isPath := strings.HasSuffix(test, "path")
	if strings.ContainsAny(pattern, `?[\`) || strings.ContainsFunc(pattern, func(r rune) bool { return r > '~' }) || isPath && e.oddRoots {
		return either
	}
	flags := "(?s)"
	if test[1] == 'i' {
		flags = "(?si)"
	}
	glob := regexp.MustCompile(flags + "^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	return func(c *candidate, _ bool) (mayHold, mayFail bool) {
		subject := c.name
		if !isPath {
			subject = c.name[strings.LastIndexByte(strings.TrimRight(c.name, "/"), '/')+1:]
		}
		matches, inDoubt := glob.MatchString(subject), c.depth == 0 && e.oddRoots
		return matches || inDoubt, !matches || inDoubt
	}
}

func typeTest(letter string) findTest {
	mode, ok := map[string]fs.FileMode{"f": 0, "d": fs.ModeDir, "l": fs.ModeSymlink}[letter]
	if !ok {
		return either
	}
	return func(c *candidate, _ bool) (mayHold, mayFail bool) {
		matches := c.entry.Type() == mode
		// A root may be a link to what the walk has found.
		return matches || c.depth == 0 && letter == "l", !matches || c.depth == 0
	}
}
