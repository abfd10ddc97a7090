package database

import (
	"strings"
	"unicode/utf8"
)

// PostgreSQL's text holds no NUL and nothing but UTF-8, while callers choose many texts. So
// such a byte is stored as a character for private use, firstEscape plus the byte, and
// so is each byte of those characters. Every text reads back as it was written.
const (
	firstEscape  = 0x10fe00
	escapePrefix = "\xf4\x8f" // of those characters, among others
)

func isEscape(r rune) bool { return r&^0xff == firstEscape }

func escape(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.Contains(text, escapePrefix) {
		return text
	}
	var out []byte
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 || isEscape(r) {
			out, size = utf8.AppendRune(out, firstEscape+rune(text[0])), 1
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}

func unescape(text string) string {
	if !strings.Contains(text, escapePrefix) {
		return text
	}
	var out []byte
	for _, r := range text {
		if isEscape(r) {
			out = append(out, byte(r-firstEscape))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// outward returns arguments as the database takes them.
func (c Conn) outward(args []any) []any {
	if !c.postgres || args == nil {
		return args
	}
	out := make([]any, len(args))
	for i, arg := range args {
		if text, ok := arg.(*string); ok && text != nil {
			arg = *text
		}
		if text, ok := arg.(string); ok {
			if escaped := escape(text); len(escaped) != len(text) {
				arg = escaped
			}
		}
		out[i] = arg
	}
	return out
}

func (c Conn) inward(rows Row) Row {
	if !c.postgres {
		return rows
	}
	return unescaping(rows)
}

// unescaping reads texts as they were written, into a string or a pointer to one.
func unescaping(rows Row) Row {
	return scanner(func(into ...any) error {
		err := rows.Scan(into...)
		for _, one := range into {
			if optional, ok := one.(**string); ok {
				one = *optional
			}
			if text, ok := one.(*string); ok && text != nil {
				*text = unescape(*text)
			}
		}
		return err
	})
}
