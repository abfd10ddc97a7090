// Package bearer handles the tokens of callers and operators, and keeps credentials out of errors.
package bearer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/interlock/interlock/internal/bom"
)

// Parse returns the token in the value of an Authorization header.
func Parse(header string) (token string, ok bool) {
	words := strings.Fields(header)
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return "", false
	}
	return words[1], true
}

// FitsHeader reports whether a token is all ASCII, with no space or control character.
func FitsHeader(token string) bool {
	return !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

// WithoutURL returns the cause of an HTTP client's error, since a URL may hold a key.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// A Table maps the hash of each static token to its holder. Looking a hash up tells
// nothing of a token by its timing.
type Table[Holder any] map[[sha256.Size]byte]Holder

// The errors of [Table.Add].
var (
	ErrWeak  = fmt.Errorf("must have at least %d characters, all ASCII and none a space", minLength)
	ErrTaken = errors.New("has the same token")
)

const minLength = 16

// Add gives a token to a holder.
func (t Table[Holder]) Add(token string, holder Holder) error {
	if len(token) < minLength || !FitsHeader(token) {
		return ErrWeak
	}
	hash := sha256.Sum256([]byte(token))
	if _, taken := t[hash]; taken {
		return ErrTaken
	}
	t[hash] = holder
	return nil
}

// Holder returns that of a token, or the zero value.
func (t Table[Holder]) Holder(token string) Holder { return t[sha256.Sum256([]byte(token))] }

// Read calls addLine with each line of a file, which must add at least one token. It goes on past a
// fault, and returns the first. No error may quote a line, since any word may be a misplaced token.
func (t Table[Holder]) Read(path string, addLine func(string) error) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before := len(t)
	for i, line := range strings.Split(string(bom.Decode(text)), "\n") {
		if fault := addLine(line); fault != nil && err == nil {
			err = fmt.Errorf("%s:%d: %w", path, i+1, fault)
		}
	}
	if len(t) == before && err == nil {
		return fmt.Errorf("%s holds no token", path)
	}
	return err
}
