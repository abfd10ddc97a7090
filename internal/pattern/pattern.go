// Package pattern keeps large regular expressions out of a process's start, which a hook makes for each call.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy compiles an expression on its first use, and then panics if it is malformed.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
