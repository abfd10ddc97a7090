package shell

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"
)

var sedSuffix = pattern.Lazy(`(?s)^(-[nErsuz]*)[iI](.+)$`)

// sedArguments spells out the suffix in -i.bak, which is not more options. It leaves
// out the empty one that macOS wants after -i.
func sedArguments(args []word) (spelt []word) {
	for i, arg := range args {
		switch found := sedSuffix().FindStringSubmatch(arg.text); {
		case arg.text == "--":
			return append(spelt, args[i:]...)
		case found != nil:
			spelt = append(spelt, word{text: found[1] + "i"}, word{text: "--in-place=" + found[2]})
		case arg.text != "" || arg.unknown || i == 0 || args[i-1].text != "-i":
			spelt = append(spelt, arg)
		}
	}
	return spelt
}

// sed takes the files and programs that its script and its backups name.
func (w *walk) sed(c arguments) {
	for _, o := range c.options {
		switch suffix := o.value.text; {
		case !names("--in-place").MayMean(o.name) || suffix == "":
		case strings.ContainsAny(suffix, "*/"):
			w.unknown("where sed puts its backups")
		default:
			for _, file := range c.operands {
				w.path(Path{Folder: c.folder, Word: file.text + suffix, Use: Edit})
			}
		}
	}
	// Versions differ on whether a delimiter in [brackets] ends a pattern, so both readings count.
	for _, brackets := range []bool{true, false} {
		s := sedScript{rest: c.script, brackets: brackets}
		if understood := s.read(); !understood && brackets {
			w.unknown("what the script of sed does")
		}
		if s.runs {
			w.hidden("the command that sed runs")
		}
		for _, file := range s.files {
			file.Folder = c.folder
			w.path(file)
		}
	}
}

// A sedScript is being read as GNU sed does. The commands of other versions are among its own.
type sedScript struct {
	rest     string
	brackets bool // may hold a pattern's delimiter

	files []Path
	runs  bool
}

const blanks, digits = " \t", "0123456789"

// read reports whether it has understood all.
func (s *sedScript) read() bool {
	for s.skip(blanks + "\n;"); s.rest != ""; s.skip(blanks + "\n;") {
		if !s.address() || s.take(",") && !s.address() {
			return false
		}
		s.skip(blanks + "!")
		if !s.command() {
			return false
		}
	}
	return true
}

func (s *sedScript) skip(set string) { s.rest = strings.TrimLeft(s.rest, set) }

func (s *sedScript) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// next returns 0 at the end.
func (s *sedScript) next() (b byte) {
	if s.rest != "" {
		b, s.rest = s.rest[0], s.rest[1:]
	}
	return b
}

func (s *sedScript) line() (line string) {
	line, s.rest, _ = strings.Cut(s.rest, "\n")
	return line
}

func (s *sedScript) address() bool {
	s.skip(blanks)
	if s.take(`\`) || strings.HasPrefix(s.rest, "/") {
		if !s.until(s.next(), s.brackets) {
			return false
		}
		s.skip(blanks + "IM")
	}
	s.skip(blanks + digits + "$~+")
	return true
}

// until takes a pattern or a replacement, and the delimiter after it.
func (s *sedScript) until(delimiter byte, brackets bool) bool {
	if delimiter == '\\' || delimiter == '[' || delimiter == '\n' || delimiter > '~' {
		return false
	}
	for {
		switch b := s.next(); {
		case b == 0 || b == '\n':
			return false
		case b == delimiter:
			return true
		case b == '\\':
			s.next()
		case b == '[' && brackets && !s.class():
			return false
		}
	}
}

// class takes what follows a [, in which a backslash is a character like any other.
func (s *sedScript) class() bool {
	s.take("^")
	s.take("]")
	for {
		switch b := s.next(); {
		case b == 0 || b == '\n':
			return false
		case b == ']':
			return true
		case b == '[' && strings.IndexAny(s.rest, ":.=") == 0:
			mark := string(s.next())
			_, s.rest, _ = strings.Cut(s.rest, mark+"]")
		}
	}
}

func (s *sedScript) command() bool {
	switch letter := s.next(); letter {
	case '{', '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
	case 'l', 'q', 'Q':
		s.skip(blanks + digits)
	case '#':
		s.line()
	case ':', 'b', 't', 'T', 'v':
		s.skip(blanks)
		s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r > ' ' && r != ';' && r != '}' && r != '#' })
	case 'a', 'i', 'c':
		s.text()
	case 'e':
		s.runs = true
		s.text()
	case 'r', 'R':
		return s.file(Read)
	case 'w', 'W':
		return s.file(Write)
	case 'y':
		delimiter := s.next()
		hasSource := s.until(delimiter, false)
		return hasSource && s.until(delimiter, false)
	case 's':
		delimiter := s.next()
		return s.until(delimiter, s.brackets) && s.until(delimiter, false) && s.flags()
	default:
		return false
	}
	return true
}

// text takes lines, up to one that does not end in a backslash.
func (s *sedScript) text() {
	for b := s.next(); b != 0 && b != '\n'; b = s.next() {
		if b == '\\' {
			s.next()
		}
	}
}

func (s *sedScript) flags() bool {
	for {
		s.skip(blanks + digits + "gpiImM")
		switch {
		case s.take("e"):
			s.runs = true
		case s.take("w"):
			return s.file(Write)
		default:
			return true
		}
	}
}

// file takes the rest of the line for a name.
func (s *sedScript) file(use Use) bool {
	s.skip(blanks)
	file := Path{Word: s.line(), Use: use}
	if !slices.Contains(s.files, file) {
		s.files = append(s.files, file)
	}
	return file.Word != "" && len(s.files) < maxSteps
}
