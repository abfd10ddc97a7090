package admin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// Tokens maps the hash of each admin token to its operator. Looking a hash up
// tells nothing of a token by its timing.
type Tokens map[[sha256.Size]byte]string

const minToken = 16

// Add gives an operator a token. An error never quotes it.
func (t Tokens) Add(operator, token string) error {
	hash := sha256.Sum256([]byte(token))
	switch {
	case len(token) < minToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("a token must have at least %d characters, all ASCII and none a space", minToken)
	case t[hash] != "":
		return fmt.Errorf("%s has the same token", t[hash])
	}
	t[hash] = operator
	return nil
}

// Read adds the tokens in a file with a name and a token on each line. Names are
// in lower case, so that one person cannot count as two.
func (t Tokens) Read(path string) error {
	raw, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	before := len(t)
	for i, line := range strings.Split(text, "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case len(words) != 2:
			return fmt.Errorf("%s:%d: a line must hold a name, a space and a token", path, i+1)
		default:
			if err := t.Add(strings.ToLower(words[0]), words[1]); err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	if len(t) == before {
		return fmt.Errorf("%s holds no token", path)
	}
	return nil
}

// Operator names the holder of the token in a call's metadata.
func (t Tokens) Operator(ctx context.Context) (string, error) {
	if len(t) == 0 {
		return "", status.Error(codes.PermissionDenied, "this decision point has no admin token, so it cannot be operated over its socket")
	}
	for _, header := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		scheme, token, _ := strings.Cut(header, " ")
		if operator := t[sha256.Sum256([]byte(token))]; operator != "" && strings.EqualFold(scheme, "Bearer") {
			return operator, nil
		}
	}
	return "", status.Error(codes.Unauthenticated, "the call needs an admin token that this decision point knows")
}
