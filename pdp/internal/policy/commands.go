package policy

import (
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// CommandKey returns the form in which commands are compared. Each word ends in
// a NUL, so that a prefix is always whole words.
func CommandKey(words []string) string { return strings.Join(words, "\x00") + "\x00" }

func (r *reader) commands(f field) value.Value {
	var commands []string
	for _, entry := range r.texts(f) {
		words := strings.Fields(entry.text)
		switch {
		case strings.Contains(entry.text, "*"):
			r.errs = append(r.errs, entry.errorf("write only the leading words, such as git log: any arguments may follow them"))
		case strings.ContainsAny(entry.text, "|&;<>()$`\\\"'，、；") || strings.Contains(words[0], "=") || strings.Contains(entry.text+" ", ", "):
			r.errs = append(r.errs, entry.errorf("an entry is the leading words of one command, with no quotes, variables or operators"))
		case strings.HasPrefix(entry.text, "~"):
			r.errs = append(r.errs, entry.errorf("~ is not expanded here: write the whole path"))
		}
		commands = append(commands, CommandKey(words))
	}
	return value.Strings(commands)
}

// commandText undoes [CommandKey].
func commandText(key string) string {
	return strings.ReplaceAll(strings.TrimSuffix(key, "\x00"), "\x00", " ")
}
