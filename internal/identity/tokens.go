package identity

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/bearer"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

type tokens = bearer.Table[*pb.Principal]

// readTokens returns the tokens of the good lines beside the first fault.
func readTokens(path string) (tokens, error) {
	t := tokens{}
	return t, t.Read(path, func(line string) error { return addToken(t, line) })
}

var errLine = errors.New("a line must be: CALLER TOKEN [roles=A,B] [scopes=A,B] [claims=KEY:VALUE,KEY:VALUE]")

var isList = regexp.MustCompile(`^(?i:roles|scopes|claims)=`)

func addToken(t tokens, line string) error {
	words := strings.Fields(line)
	if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
		words = words[:comment]
	}
	switch text := strings.Join(words, " "); {
	case strings.Contains(strings.TrimRight(line, "\r"), "\r"):
		return errors.New("lines must end in LF or CRLF, not in CR alone")
	case len(words) == 0:
		return nil
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return errors.New("the line is not UTF-8: save the file in that encoding")
	case strings.ContainsAny(text, `"'`):
		return errors.New("write the words without quotes")
	case len(words) < 2 || strings.HasSuffix(words[0], ":") || isList.MatchString(words[1]):
		return errLine
	}
	holder := &pb.Principal{Id: words[0]}
	var claims []string
	for _, word := range words[2:] {
		key, list, _ := strings.Cut(word, "=")
		field, values := map[string]*[]string{"roles": &holder.Roles, "scopes": &holder.Scopes, "claims": &claims}[strings.ToLower(key)], strings.Split(list, ",")
		if field == nil || slices.Contains(values, "") {
			return errLine
		}
		*field = append(*field, values...)
	}
	var pairs Pairs
	for _, claim := range claims {
		key, value, _ := strings.Cut(claim, ":")
		if err := pairs.Add(key, value); err != nil {
			return fmt.Errorf("claims are KEY:VALUE, and %w", err)
		}
	}
	holder.ClaimsJson = pairs.JSON()
	switch err := t.Add(words[1], holder); {
	case errors.Is(err, bearer.ErrTaken):
		return fmt.Errorf("an earlier line %w", err)
	case err != nil:
		return fmt.Errorf("the second word is the token, and %w", err)
	}
	return nil
}
