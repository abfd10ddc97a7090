package shell

import (
	"regexp"
	"slices"
	"strings"
)

var (
	entryWord = regexp.MustCompile(`^[\w./@+:=-]+$`)
	verb      = regexp.MustCompile(`^[a-z][\w:-]*$`)
)

// Entry returns the leading words that say what the command does, or "" if an entry cannot hold them.
func (c Command) Entry() string {
	words := c.Words
	if plain := c.Plain(); plain != nil {
		words = plain
	}
	length := min(2, len(words))
	if length == 2 && !verb.MatchString(words[1]) {
		length = 1
	} else if len(words) > 2 && words[1] == "run" {
		length = 3
	}
	if slices.ContainsFunc(words[:length], func(word string) bool { return !entryWord.MatchString(word) }) {
		return ""
	}
	return strings.Join(words[:length], " ")
}
