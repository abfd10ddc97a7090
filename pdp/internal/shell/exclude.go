package shell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// An exclusion is how a search program is told to leave out files and folders,
// wherever it meets their names.
type exclusion struct {
	file, folder string // formats for the name
	// The last option that matches a name wins, so ours must follow these.
	includes names
	// yields says that a line with ! in an [IgnoreFile] wins over the option.
	yields bool
	// last says that it goes after all the arguments.
	last bool
}

var (
	// grep may be ugrep, as it is in Claude Code. There --exclude='!name' brings a name back.
	grepExclusion = exclusion{file: "--exclude=%s", folder: "--exclude-dir=%s", includes: "--include --exclude --exclude-dir", yields: true}
	rgExclusion   = exclusion{file: "--iglob=!%s", folder: "--iglob=!%s", includes: "-g --glob --iglob"}
	// With top, it also holds for a path above the working folder.
	gitExclusion = exclusion{file: ":(top,exclude,glob,icase)**/%s", folder: ":(top,exclude,glob,icase)**/%s/**", last: true}

	exclusions = map[programs.Syntax]*exclusion{"grep": &grepExclusion, "rg": &rgExclusion, "git_grep": &gitExclusion}
)

// A Slot is a place in a line where a search takes options. The zero Slot is none.
type Slot struct {
	offset int
	style  *exclusion
}

// IgnoreFile is the name of the files that tell searches what to skip.
const IgnoreFile = ".gitignore"

// Yields reports whether a line with ! in an [IgnoreFile] can undo what is put in the slot.
func (s Slot) Yields() bool { return s.style != nil && s.style.yields }

// slot finds the end of an argument after which an option is sure to be read as one.
func (e *exclusion) slot(options []option, words []word) Slot {
	after := words[0]
	if e.last {
		after = words[len(words)-1]
	}
	mayTakeNext := e.last && after.isOption()
	for _, o := range options {
		if e.includes.Has(o.name) && o.hasValue {
			after, mayTakeNext = o.last, o.isSeparate() && o.last.isOption()
		} else if e.includes.MayMean(o.name) {
			return Slot{}
		}
	}
	if after.end == 0 || mayTakeNext {
		return Slot{}
	}
	return Slot{after.end, e}
}

// A Name is a glob for the last part of a path.
type Name struct {
	Glob     string
	IsFolder bool
}

// Exclude returns a line in which the search at each slot leaves out some names.
// A glob must not hold a single quote.
func Exclude(text string, names map[Slot][]Name) string {
	var out strings.Builder
	copied := 0
	for _, slot := range slices.SortedFunc(maps.Keys(names), func(a, b Slot) int { return cmp.Compare(a.offset, b.offset) }) {
		var options []string
		for _, name := range names[slot] {
			option := slot.style.file
			if name.IsFolder {
				option = slot.style.folder
			}
			options = append(options, " '"+fmt.Sprintf(option, name.Glob)+"'")
		}
		slices.Sort(options)
		out.WriteString(text[copied:slot.offset])
		out.WriteString(strings.Join(slices.Compact(options), ""))
		copied = slot.offset
	}
	return out.String() + text[copied:]
}
