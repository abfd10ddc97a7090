package sql

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

var unlimited = math.Inf(1)

// An edit replaces a part of the text.
type edit struct {
	start, end int
	text       string
}

// Limit returns the text with no query in it able to return more than most rows.
// It changes as little as it can, and nothing if the queries are within most.
func (s *Script) Limit(most int64) (string, error) {
	var out strings.Builder
	copied := 0
	for _, statement := range s.Statements {
		if statement.rows <= float64(most) {
			continue
		}
		e, err := statement.limit(most)
		if err != nil {
			return "", err
		}
		out.WriteString(s.text[copied:e.start])
		out.WriteString(e.text)
		copied = e.end
	}
	if out.Len() == 0 {
		return s.text, nil
	}
	out.WriteString(s.text[copied:])

	// What is forwarded must do what was checked, so the parser has the last word.
	after, err := Parse(s.dialect, out.String())
	capped := func(was, is *Statement) bool {
		return is.rows <= float64(most) && slices.Equal(was.Kinds, is.Kinds) && slices.Equal(was.Tables, is.Tables) &&
			slices.Equal(was.Functions, is.Functions) && slices.Equal(was.Writes, is.Writes)
	}
	if err != nil || !slices.EqualFunc(s.Statements, after.Statements, capped) {
		return "", errors.New("no LIMIT could be added to it")
	}
	return after.text, nil
}

// A span is one statement's place in a text.
type span struct {
	text       string
	start, end int
}

func (s span) String() string { return s.text[s.start:s.end] }

// gap is what must follow the statement for more text to be outside any comment.
func (s span) gap() string {
	if line := s.String(); strings.Contains(line[strings.LastIndexByte(line, '\n')+1:], "--") {
		return "\n"
	}
	return " "
}

func (s span) append(most int64) edit {
	return edit{s.end, s.end, fmt.Sprintf("%sLIMIT %d", s.gap(), most)}
}

// wrap caps a query whose own limit is not a plain number.
func (s span) wrap(most int64) edit {
	return edit{s.start, s.end, fmt.Sprintf("SELECT * FROM (%s%s) AS limited LIMIT %d", s, strings.TrimPrefix(s.gap(), " "), most)}
}

func replace(start, end int, most int64) edit { return edit{start, end, strconv.FormatInt(most, 10)} }
