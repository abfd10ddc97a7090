package policy

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/value"
)

// CommandKey returns the form in which commands are compared. Each word ends in
// a NUL, so that a prefix is always whole words.
func CommandKey(words []string) string { return strings.Join(words, "\x00") + "\x00" }

// harmlessEntry stands for the variables that are known to be so.
const harmlessEntry = "$harmless"

type commandsFields struct{ keys, groups value.Value }

var commandsRecord = value.NewRecord[commandsFields]()

func commandsValue(keys, groups []string) value.Value {
	return commandsRecord.Object(&commandsFields{keys: value.Strings(keys), groups: value.Strings(groups)})
}

func (r *reader) commands(f field) value.Value {
	var keys, groups []string
	for _, entry := range r.texts(f) {
		words := strings.Fields(entry.text)
		switch {
		case entry.text == programs.Readers || entry.text == programs.Tasks:
			groups = append(groups, entry.text)
			continue
		case strings.HasPrefix(entry.text, "$"):
			r.errs = append(r.errs, entry.errorf("variables are not expanded, and the built-in lists are %s and %s", programs.Readers, programs.Tasks))
		case strings.Contains(entry.text, "*"):
			r.errs = append(r.errs, entry.errorf("write only the leading words, such as git log: any arguments may follow them"))
		case strings.ContainsAny(entry.text, "|&;<>()$`\\\"'，、；") || strings.Contains(words[0], "=") || strings.Contains(entry.text+" ", ", "):
			r.errs = append(r.errs, entry.errorf("an entry is the leading words of one command, with no quotes, variables or operators"))
		case strings.HasPrefix(entry.text, "~"):
			r.errs = append(r.errs, entry.errorf("~ is not expanded here: write the whole path"))
		}
		keys = append(keys, CommandKey(words))
	}
	return commandsValue(keys, groups)
}

func (s *Settings) allowsGroup(group string) bool {
	return slices.Contains(s.library["allowed_commands"].Field("groups").Texts(), group)
}

var groupTexts = map[string]string{programs.Readers: "those that only read", programs.Tasks: "the project's test, lint, format and build tasks"}

// commandTexts returns the entries of allowed_commands, for an agent to read.
func (s *Settings) commandTexts() (texts []string) {
	commands := s.library["allowed_commands"]
	for _, group := range commands.Field("groups").Texts() {
		texts = append(texts, groupTexts[group])
	}
	for _, key := range commands.Field("keys").Texts() {
		texts = append(texts, strings.ReplaceAll(strings.TrimSuffix(key, "\x00"), "\x00", " "))
	}
	return texts
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (r *reader) variables(f field) value.Value {
	var names []string
	for _, entry := range r.texts(f) {
		if entry.text != harmlessEntry && !variableName.MatchString(entry.text) {
			r.errs = append(r.errs, entry.errorf("an entry is the name of a variable, such as APP_MODE, or %s", harmlessEntry))
		}
		names = append(names, entry.text)
	}
	return value.Strings(names)
}

func (r *reader) programs(f field) *programs.Table {
	table := new(programs.Table)
	for _, entry := range r.fields(f) {
		if mistake := new(programs.Error); errors.As(table.Add(entry.name, entry.node), &mistake) {
			r.errorf(mistake.Node, "%s: %s", entry.name, mistake.Message)
		}
	}
	return table
}
