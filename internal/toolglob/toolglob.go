// Package toolglob matches the names of tools and servers, for settings and switches alike.
package toolglob

import (
	"path"
	"strings"
)

// Is tells a glob from a name.
func Is(text string) bool { return strings.ContainsAny(text, "*?[") }

// IsValid is false for a malformed glob, which would match nothing.
func IsValid(glob string) bool {
	_, err := path.Match(glob, "")
	return err == nil
}

// Match is [path.Match] with a slash as a character like any other.
func Match(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00")) // see IsValid
	return matched
}
