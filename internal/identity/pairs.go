package identity

import (
	"errors"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/rawjson"
)

// Pairs are claims, or a context, as a person writes them. Each value is a string.
type Pairs struct{ members rawjson.Object }

// Add takes one. An error quotes neither part, since either may be a misplaced token.
func (p *Pairs) Add(key, value string) error {
	switch {
	case key == "" || value == "":
		return errors.New("each needs a key and a value")
	case !utf8.ValidString(key) || !utf8.ValidString(value):
		return errors.New("each must be UTF-8")
	case p.members.Get(key) != nil:
		return errors.New("a key occurs twice")
	}
	p.members = p.members.With(key, rawjson.Quote(value))
	return nil
}

// JSON returns the text of an object, or "" if there are none.
func (p *Pairs) JSON() string {
	if p.members == nil {
		return ""
	}
	return string(p.members.JSON())
}
