// Package programs holds what is known of common programs, variables and tasks. It reads
// that from the files in bundles/commands, and from a policy's own settings.
package programs

import (
	"regexp"

	"go.yaml.in/yaml/v3"
)

// The groups of commands, by their entries in allowed_commands.
const (
	Readers = "$readers"
	Tasks   = "$tasks"
)

// A Program is what is known of a program, or of one of its subcommands. The
// header of bundles/commands/programs.yaml says what each field means.
type Program struct {
	Use           Use    `yaml:"use"`
	Text          Names  `yaml:"text"`
	Labels        Names  `yaml:"labels"`
	Paths         Names  `yaml:"paths"`
	Chdir         Names  `yaml:"chdir"`
	Into          Names  `yaml:"into"`
	Pairs         Names  `yaml:"pairs"`
	FilePairs     Names  `yaml:"file_pairs"`
	Flags         Names  `yaml:"flags"`
	PatternUnless Names  `yaml:"pattern_unless"`
	Scripts       Names  `yaml:"scripts"`
	LastIsTarget  bool   `yaml:"last_is_target"`
	Here          bool   `yaml:"here"`
	Recursive     Names  `yaml:"recursive"`
	Below         Use    `yaml:"below"`
	InPlace       Names  `yaml:"in_place"`
	Untracked     Names  `yaml:"untracked"`
	Syntax        Syntax `yaml:"syntax"`

	Runs    Names `yaml:"runs"`
	Unknown Names `yaml:"unknown"`
	Within  Names `yaml:"within"`

	Leading *Form    `yaml:"leading"`
	Reader  *Form    `yaml:"reader"`
	Checker bool     `yaml:"checker"`
	Tasks   *Runner  `yaml:"tasks"`
	Wraps   *Wrapper `yaml:"wraps"`
	Prints  []Output `yaml:"prints"`

	Does     string   `yaml:"does"`
	Danger   string   `yaml:"danger"`
	Dangers  []Danger `yaml:"dangers"`
	Harmless *Form    `yaml:"harmless"`
}

// Valued returns the options that take a value.
func (p *Program) Valued() Names { return p.Text + " " + p.Paths + " " + p.Chdir + " " + p.Into }

// A Form is a set of ways to call a program. The zero Form holds them all.
type Form struct {
	Flags    Names             `yaml:"flags"`
	Valued   Names             `yaml:"valued"`
	Values   map[Names]Pattern `yaml:"values"`
	Chdir    Names             `yaml:"chdir"`
	Needs    Names             `yaml:"needs"`
	Bare     *int              `yaml:"bare"`
	Operands Pattern           `yaml:"operands"`
	Most     *int              `yaml:"most"`
}

// AllValued returns the options of the form that take a value.
func (f *Form) AllValued() Names {
	valued := f.Valued + " " + f.Chdir
	for names := range f.Values {
		valued += " " + names
	}
	return valued
}

// Takes reports whether the form lists an option, with that value.
func (f *Form) Takes(option, value string) bool {
	for names, pattern := range f.Values {
		if names.Has(option) {
			return pattern.Matches(value)
		}
	}
	isDigit := len(option) == 2 && '0' <= option[1] && option[1] <= '9'
	return f.Flags.Has(option) || f.Valued.Has(option) || f.Chdir.Has(option) || isDigit && f.Flags.Has("-NUMBER")
}

// A Runner runs the tasks that a project declares.
type Runner struct {
	Files  Names  `yaml:"files"`
	Upward bool   `yaml:"upward"`
	Name   string `yaml:"name"`
	Each   bool   `yaml:"each"`
	Passes bool   `yaml:"passes"`
	Counts Names  `yaml:"counts"`
}

// A Wrapper runs the command in its arguments.
type Wrapper struct {
	Flags     Names  `yaml:"flags"`
	Valued    Names  `yaml:"valued"`
	Chdir     Names  `yaml:"chdir"`
	Describes Names  `yaml:"describes"`
	Operands  int    `yaml:"operands"`
	Assigns   bool   `yaml:"assigns"`
	Joins     bool   `yaml:"joins"`
	Installed string `yaml:"installed"`
}

// An Output is what a form of a program prints.
type Output struct {
	Kind OutputKind `yaml:"kind"`
	Form `yaml:",inline"`
}

// A Danger is what a program does when it is given one of some arguments.
type Danger struct {
	When Names  `yaml:"when"`
	Does string `yaml:"does"`
	// Explicit says that an entry of allowed_commands must name the argument.
	Explicit bool `yaml:"explicit"`
}

// A Pattern is a regular expression for a whole word.
type Pattern struct{ *regexp.Regexp }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Pattern) UnmarshalYAML(node *yaml.Node) (err error) {
	if p.Regexp, err = regexp.Compile("^(?:" + node.Value + ")$"); err != nil {
		return errorAt(node, "%v", err)
	}
	return nil
}

// Matches is true of any word if the pattern is not set.
func (p Pattern) Matches(word string) bool { return p.Regexp == nil || p.MatchString(word) }

// The kinds of word that a field may hold.
type (
	// A Use is what a program does with its operands.
	Use string
	// A Syntax names the code that reads what data cannot describe.
	Syntax string
	// An OutputKind names the code that works out what a program prints.
	OutputKind string
)

// UnmarshalYAML implements [yaml.Unmarshaler].
func (u *Use) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(u, node, "text read names stat copy search search_top list write edit delete")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Syntax) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(s, node, "sed awk jq uniq find grep rg make xargs env shell interpreter opaque runner git git_diff git_grep endpoint")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (k *OutputKind) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(k, node, "token words folder repository basename dirname sequence files tracked matches input")
}

func oneOf[T ~string](into *T, node *yaml.Node, words Names) error {
	if !words.Has(node.Value) {
		return errorAt(node, "%q is not one of: %s", node.Value, words)
	}
	*into = T(node.Value)
	return nil
}
