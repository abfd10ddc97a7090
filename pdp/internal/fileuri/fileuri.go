// Package fileuri reads the URI of a resource, and finds the file that it names.
// It refuses a URI that servers could take for different files.
package fileuri

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/pattern"
)

// Scheme returns a URI's scheme in lower case.
func Scheme(uri string) (string, error) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	scheme, rest, found := strings.Cut(uri, ":")
	switch {
	case strings.ContainsFunc(uri, unicode.IsControl): // some parsers drop them
		return "", errors.New("it holds a control character")
	case !found || strings.IndexAny(scheme, letters) != 0 || strings.Trim(scheme, letters+"0123456789+-._") != "":
		return "", errors.New("it does not start with a scheme, such as file or https")
	case len(scheme) == 1 && strings.IndexAny(rest, `/\`) == 0 && !strings.HasPrefix(rest, "//"):
		return "", errors.New("it reads as a Windows path")
	}
	return strings.ToLower(scheme), nil
}

// A File is what a file: URI names.
type File struct {
	// Path is absolute and clean.
	Path string
	// Suffix is the query and the fragment as written.
	Suffix string
	// Literal holds the paths that a server reads if it takes those for the end of
	// the file's name.
	Literal []string
	// Dotted says that the URI has a . or .. segment. Servers remove those before
	// or after they follow links.
	Dotted bool
}

// escapedTwice finds the escapes that no encoder has a use for, and that a second
// decoding would turn into a letter, a digit, a dot or a separator.
var escapedTwice = pattern.Lazy(`(?i)%(00|2[d-f]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5[cf])`)

// Parse reads a URI whose [Scheme] is file.
func Parse(uri string) (f File, err error) {
	written := uri[len("file:"):]
	if at := strings.IndexAny(written, "?#"); at >= 0 {
		written, f.Suffix = written[:at], written[at:]
	}
	if rest, ok := strings.CutPrefix(written, "//"); ok {
		host, _, _ := strings.Cut(rest, "/")
		if host != "" && strings.ToLower(host) != "localhost" {
			return f, errors.New("it names a host; a local file is file:///path")
		}
		written = rest[len(host):]
	}
	path, errPath := url.PathUnescape(written)
	suffix, errSuffix := url.PathUnescape(f.Suffix)
	switch all := path + suffix; {
	case errPath != nil || errSuffix != nil || !utf8.ValidString(all) || strings.ContainsFunc(all, unicode.IsControl):
		return f, errors.New("it has a broken escape, or one of a control character")
	case !strings.HasPrefix(written, "/") || strings.HasPrefix(written, "//"):
		return f, errors.New("its path must start with one slash, as in file:///path")
	case strings.Contains(all, `\`) || strings.Count(all, "/") != strings.Count(written, "/"):
		return f, errors.New("it has a backslash, an escaped slash, or a slash after ? or #")
	case strings.Contains(all, "%") && escapedTwice().MatchString(all):
		return f, errors.New("it is escaped twice")
	case strings.TrimSpace(uri) != uri:
		return f, errors.New("it ends in white space")
	}
	f.Dotted = slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return name == "." || name == ".." })
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	if f.Path = filepath.Clean(path); !filepath.IsAbs(f.Path) {
		return f, errors.New("its path is not absolute")
	}
	if suffix != "" {
		f.Literal = slices.Compact([]string{filepath.Clean(path + f.Suffix), filepath.Clean(path + suffix)})
	}
	return f, nil
}

// Format returns the URI of an absolute path.
func Format(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
