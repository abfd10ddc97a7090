package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/approver"
	"github.com/interlock/interlock/internal/bearer"
)

// Tokens holds the admin tokens.
type Tokens struct{ bearer.Table[Operator] }

// NewTokens returns none.
func NewTokens() Tokens { return Tokens{bearer.Table[Operator]{}} }

// Add gives an operator a token. An error never quotes it.
func (t Tokens) Add(operator Operator, token string) error {
	switch err := t.Table.Add(token, operator); {
	case errors.Is(err, bearer.ErrTaken):
		return fmt.Errorf("%s %w", t.Holder(token).Name, err)
	case err != nil:
		return fmt.Errorf("a token %w", err)
	}
	return nil
}

// With returns the tokens, and those in a file with a name, a token, and an optional role and groups on each line.
// Names are in lower case, so that one person cannot count as two. Beside an error, it
// has those of the good lines.
func (t Tokens) With(path string) (Tokens, error) {
	t.Table = maps.Clone(t.Table)
	return t, t.Read(path, t.addLine)
}

func (t Tokens) addLine(line string) error {
	words := strings.Fields(line)
	if len(words) == 0 || strings.HasPrefix(words[0], "#") {
		return nil
	}
	if len(words) < 2 || isOption.MatchString(words[1]) {
		return errLine
	}
	operator := Operator{Name: strings.ToLower(words[0])}
	for _, word := range words[2:] {
		if err := operator.take(word); err != nil {
			return err
		}
	}
	operator.Role = cmp.Or(operator.Role, Admin)
	return t.Add(operator, words[1])
}

var (
	isOption  = regexp.MustCompile(`^(?i:role|groups)=`)
	errLine   = errors.New("a line must hold a name, a space and a token, and may end in role=viewer, role=approver or role=admin, and in groups=A,B")
	errGroups = errors.New("groups=A,B takes names of letters, digits, _, . and -, which start with a letter or a digit")
)

// take reads a word after the token.
func (o *Operator) take(word string) error {
	switch key, value, _ := strings.Cut(strings.ToLower(word), "="); {
	case key == "role" && o.Role == 0 && ParseRole(value) != 0:
		o.Role = ParseRole(value)
	case key == "groups":
		for group := range strings.SplitSeq(value, ",") {
			if !approver.IsGroup(group) {
				return errGroups
			}
			o.Groups = append(o.Groups, group)
		}
	default:
		return errLine
	}
	return nil
}

// Operator returns the holder of the token in a call's metadata.
func (t Tokens) Operator(ctx context.Context) (Operator, error) {
	if len(t.Table) == 0 {
		return Operator{}, status.Error(codes.PermissionDenied, "this decision point has no admin token, so it cannot be operated over its socket")
	}
	for _, header := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		token, _ := bearer.Parse(header)
		if operator := t.Holder(token); operator.Name != "" {
			return operator, nil
		}
	}
	return Operator{}, status.Error(codes.Unauthenticated, "the call needs an admin token that this decision point knows")
}
