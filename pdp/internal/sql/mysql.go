package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the parser's types for literals, when it is used without TiDB
)

func parseMySQL(text string) (statements []*Statement, err error) {
	defer func() {
		if recover() != nil { // as on a number with hundreds of digits
			statements, err = nil, errors.New("the parser cannot read it")
		}
	}()
	tokens, err := mysqlTokens(text)
	if err != nil {
		return nil, err
	}
	if err := checkSize(text, tokens); err != nil {
		return nil, err
	}
	p := parser.New()
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t token) bool { return text[t.start] == ';' })
		if end < 0 {
			end = len(tokens)
		}
		own := tokens[:end]
		tokens = tokens[min(end+1, len(tokens)):]
		if len(own) == 0 {
			continue
		}
		if len(statements) == maxStatements {
			return nil, errTooMany
		}
		tree, err := p.ParseOneStmt(withoutComments(text, own), "", "")
		if err != nil {
			return nil, explainMySQL(err)
		}
		w := mysqlWalk{Statement: new(Statement), seen: map[any]bool{}}
		w.node(tree, scope{})
		w.findMySQLLimit(tree, text, own)
		statements = append(statements, w.Statement)
	}
	return statements, nil
}

// explainMySQL leaves out the line and column, which are not those of the text.
func explainMySQL(err error) error {
	if _, near, ok := strings.Cut(err.Error(), " near "); ok {
		return fmt.Errorf("syntax error near %s", excerpt(strings.TrimSpace(near)))
	}
	return errors.New(excerpt(err.Error()))
}

func (s *Statement) findMySQLLimit(tree ast.StmtNode, text string, tokens []token) {
	var limit *ast.Limit
	switch query := tree.(type) {
	case *ast.SelectStmt:
		limit = query.Limit
		if query.SelectIntoOpt != nil {
			return
		}
	case *ast.SetOprStmt:
		limit = query.Limit
	default:
		return
	}
	s.rows = unlimited
	if limit != nil {
		if count, ok := limit.Count.(ast.ValueExpr); ok {
			switch n := count.GetValue().(type) {
			case uint64:
				s.rows = float64(n)
			case int64:
				s.rows = float64(n)
			}
		}
	}
	s.limit = func(most int64) (edit, error) { return limitMySQL(text, tokens, limit != nil, most), nil }
}

// limitMySQL works on tokens, since the tree has no positions.
func limitMySQL(text string, tokens []token, hasLimit bool, most int64) edit {
	word := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return strings.ToLower(text[tokens[i].start:tokens[i].end])
	}
	place := span{text, tokens[0].start, tokens[len(tokens)-1].end}
	depth := 0
	for i, t := range tokens {
		switch w := word(i); {
		case w == "(":
			depth++
		case w == ")":
			depth--
		case depth > 0 || word(i-1) == "." || word(i-1) == "@":
		case w == "limit" || w == "fetch":
			count := i + 1
			if word(i+2) == "," {
				count = i + 3
			} else if w == "fetch" {
				count = i + 2
			}
			if number := word(count); number != "" && strings.Trim(number, "0123456789") == "" {
				return replace(tokens[count].start, tokens[count].end, most)
			}
			return place.wrap(most)
		case !hasLimit && (w == "lock" || w == "for" && (word(i+1) == "update" || word(i+1) == "share")):
			return edit{t.start, t.start, fmt.Sprintf(" LIMIT %d ", most)}
		}
	}
	if hasLimit { // inside brackets
		return place.wrap(most)
	}
	return place.append(most)
}
