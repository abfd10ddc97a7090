// Package sql says what SQL text would do, and caps the rows that it returns.
// It judges nothing: what it cannot read as the server would is an error.
package sql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Dialect is a kind of database server.
type Dialect string

// The dialects.
const (
	Postgres Dialect = "postgres"
	MySQL    Dialect = "mysql"
)

// Limits on one text.
const (
	maxText       = 1 << 20
	maxStatements = 1000
	maxTokens     = 50_000 // each can take some kilobytes in a tree
)

// Kinds lists the kinds of statement.
var Kinds = []string{
	"select", "explain", "show", "insert", "update", "delete", "merge", "truncate", "create", "alter", "drop",
	"grant", "revoke", "copy", "call", "set", "transaction", "lock", "prepare", "other",
}

// A Script is SQL text that has been parsed.
type Script struct {
	Statements []*Statement
	dialect    Dialect
	text       string
}

// A Statement is what one statement does, with all that is nested in it. Its
// lists are sorted and distinct.
type Statement struct {
	Kinds     []string
	Tables    []Table
	Functions []Function
	// Writes names all that it does beyond reading, its functions aside.
	Writes []string
	// Opaque names the parts whose effect the text does not show.
	Opaque []string

	// rows is the most that a query returns, which can be infinite. It is 0 for
	// any other statement.
	rows float64
	// limit returns the change that makes rows equal to most.
	limit func(most int64) (edit, error)
}

// A Table is a table, view or sequence, in lower case. Schema may be empty.
type Table struct{ Schema, Name string }

// Parse reads all the statements in a text. An error is fit to show to its author.
func Parse(dialect Dialect, text string) (script *Script, err error) {
	switch {
	case len(text) > maxText:
		return nil, fmt.Errorf("it is longer than %d MiB", maxText>>20)
	case strings.IndexByte(text, 0) >= 0:
		return nil, errors.New("it holds a NUL byte")
	}
	script = &Script{dialect: dialect, text: text}
	if dialect == MySQL {
		script.Statements, err = parseMySQL(text)
	} else {
		script.Statements, err = parsePostgres(text)
	}
	if err != nil {
		return nil, err
	}
	if len(script.Statements) == 0 {
		return nil, errors.New("it holds no statement")
	}
	for _, s := range script.Statements {
		s.tidy()
	}
	return script, nil
}

var errTooMany = fmt.Errorf("it has more than %d statements", maxStatements)

// does records a statement that would run.
func (s *Statement) does(kind string) {
	s.Kinds = append(s.Kinds, kind)
	switch kind {
	case "select", "explain", "show":
	case "transaction":
		s.Writes = append(s.Writes, "transaction control")
	case "other":
		s.Writes = append(s.Writes, "a statement that is not a query")
	default:
		s.Writes = append(s.Writes, strings.ToUpper(kind))
	}
}

func (s *Statement) names(schema, name string) {
	s.Tables = append(s.Tables, Table{strings.ToLower(schema), strings.ToLower(name)})
}

func (s *Statement) tidy() {
	for _, list := range []*[]string{&s.Kinds, &s.Writes, &s.Opaque} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	slices.SortFunc(s.Tables, func(a, b Table) int { return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(s.Functions, func(a, b Function) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Class, b.Class)) })
	s.Tables, s.Functions = slices.Compact(s.Tables), slices.Compact(s.Functions)
}

// A scope is where a walk of a statement's tree is.
type scope struct {
	with *withClause
	// planned is set below an EXPLAIN that does not run its statement.
	planned bool
}

// A withClause makes its first visible names stand for queries, not tables.
type withClause struct {
	positions map[string]int
	visible   int
	outer     *withClause
}

// enter walks the queries of a WITH clause, each in the scope that it has, and
// returns the scope of the statement that the clause belongs to.
func (at scope) enter(names []string, recursive bool, walk func(i int, at scope)) scope {
	positions := make(map[string]int, len(names))
	for i, name := range slices.Backward(names) {
		positions[name] = i
	}
	seeing := func(count int) scope { return scope{&withClause{positions, count, at.with}, at.planned} }
	for i := range names {
		if recursive {
			walk(i, seeing(len(names)))
		} else {
			walk(i, seeing(i))
		}
	}
	return seeing(len(names))
}

func (at scope) isQuery(schema, name string) bool {
	for with := at.with; with != nil && schema == ""; with = with.outer {
		if position, ok := with.positions[name]; ok && position < with.visible {
			return true
		}
	}
	return false
}

// excerpt shortens a parser's message, which can quote any length of text.
func excerpt(message string) string {
	const most = 120
	if len(message) > most {
		return strings.ToValidUTF8(message[:most], "") + "…"
	}
	return message
}
