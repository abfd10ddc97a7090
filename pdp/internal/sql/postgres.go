package sql

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A node is a part of PostgreSQL's tree. The tree is read as JSON, because the
// generated types would cost every process time at its start.
type node = map[string]any

// get returns what lies at a path of keys, or the zero T.
func get[T any](v any, path ...string) T {
	for _, key := range path {
		n, _ := v.(node)
		v = n[key]
	}
	found, _ := v.(T)
	return found
}

func parsePostgres(text string) ([]*Statement, error) {
	if len(text) > maxNesting {
		tokens, err := postgresTokens(text)
		if err != nil {
			return nil, explainPostgres(err)
		}
		if err := checkSize(text, tokens); err != nil {
			return nil, err
		}
	}
	encoded, err := postgresTree(text)
	if err != nil {
		return nil, explainPostgres(err)
	}
	var tree any
	if err := json.Unmarshal([]byte(encoded), &tree); err != nil {
		return nil, fmt.Errorf("its tree cannot be read: %w", err)
	}
	if len(get[[]any](tree, "stmts")) > maxStatements {
		return nil, errTooMany
	}
	var statements []*Statement
	for _, raw := range get[[]any](tree, "stmts") {
		place := span{text, int(get[float64](raw, "stmt_location")), len(text)}
		if length := int(get[float64](raw, "stmt_len")); length > 0 {
			place.end = place.start + length
		}
		place.end = place.start + len(strings.TrimRight(place.String(), " \t\r\n"))
		s := new(Statement)
		s.walkPostgres(get[node](raw, "stmt"), scope{})
		if query := get[node](raw, "stmt", "SelectStmt"); query != nil && !slices.Contains(s.Kinds, "create") {
			s.findPostgresLimit(query, place)
		}
		statements = append(statements, s)
	}
	return statements, nil
}

func explainPostgres(err error) error {
	if e, ok := errors.AsType[*postgresError](err); ok && e.Cursorpos > 0 {
		return fmt.Errorf("%s, at character %d", excerpt(e.Message), e.Cursorpos)
	}
	return errors.New(excerpt(err.Error()))
}

func (s *Statement) findPostgresLimit(query node, place span) {
	count := get[node](query, "limitCount", "A_Const")
	s.rows = unlimited
	plain := count != nil && query["limitOption"] != "LIMIT_OPTION_WITH_TIES"
	if plain && count["ival"] != nil {
		s.rows = get[float64](count, "ival", "ival")
	} else if n, err := strconv.ParseFloat(get[string](count, "fval", "fval"), 64); plain && err == nil {
		s.rows = n
	}
	s.limit = func(most int64) (edit, error) {
		switch {
		case plain && (count["ival"] != nil || count["fval"] != nil || count["isnull"] != nil):
			start := int(get[float64](count, "location"))
			if end := endOfNumber(place.text, start); start > 0 && end > start {
				return replace(start, end, most), nil
			}
		case query["limitCount"] == nil:
			// After an OFFSET, brackets or a lock can leave no room for it.
			appended := place.append(most)
			if _, err := postgresTree(place.String() + appended.text); err == nil {
				return appended, nil
			}
		}
		// A WITH that changes data cannot be moved into a subquery.
		if slices.ContainsFunc(s.Kinds, func(kind string) bool { return kind != "select" }) {
			return edit{}, errors.New("its LIMIT is not a plain number")
		}
		return place.wrap(most), nil
	}
}

// endOfNumber returns the end of a number, ALL or NULL.
func endOfNumber(text string, at int) int {
	for at >= 0 && at < len(text) && (isWordByte(text[at]) || text[at] == '.') {
		at++
	}
	return at
}

// postgresTokens reads a pg_query.ScanResult.
func postgresTokens(text string) ([]token, error) {
	const tokensField, startField, endField = 2, 1, 2
	scanned, err := postgresScan(text)
	var tokens []token
	for number, message := range wireFields(scanned) {
		if number != tokensField {
			continue
		}
		var t token
		message, _ = protowire.ConsumeBytes(message)
		for number, field := range wireFields(message) {
			offset, _ := protowire.ConsumeVarint(field)
			switch number {
			case startField:
				t.start = int(offset)
			case endField:
				t.end = int(offset)
			}
		}
		t.end = min(max(t.end, t.start+1), len(text))
		if rest := text[t.start:]; rest != "" && !strings.HasPrefix(rest, "--") && !strings.HasPrefix(rest, "/*") {
			tokens = append(tokens, t)
		}
	}
	return tokens, err
}

func wireFields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(message) > 0 {
			number, _, length := protowire.ConsumeField(message)
			if length < 0 || !yield(number, message[protowire.SizeTag(number):length]) {
				return
			}
			message = message[length:]
		}
	}
}
