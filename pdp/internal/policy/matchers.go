package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/weburl"
)

// Matchers holds the lists that are matched before any rule runs, because a fact
// depends on them. An empty list is nil.
type Matchers struct {
	// Provenance asks for the destinations of a call.
	Provenance bool
	// Forbids is the same for policies with the same forbidden_dirs.
	Forbids                  string
	Forbidden, SensitiveDirs *Folders
	SensitiveHosts           Hosts
	// Roots holds the paths that are part of any project: the allowed folders, and what is forbidden beside the policy.
	Roots []string
	// Programs is nil if the policy adds none to the built-in ones.
	Programs *programs.Table
	// AllowTemp is that setting, and AllowReaders says that allowed_commands has $readers.
	AllowTemp, AllowReaders bool
}

// Folders matches the keys of paths against a list, as the library does.
type Folders struct {
	prefixes          []string // sorted
	lastNames         string   // an expression
	pattern, lastName func() *regexp.Regexp
	// These are set if the list has the secret files. See [secretFiles].
	templates      func() *regexp.Regexp
	others, except *Folders
}

func (l *folderList) matcher() *Folders {
	patterns, lastNames := l.globs()
	if len(l.prefixes)+len(patterns) == 0 {
		return nil
	}
	f := &Folders{prefixes: distinct(l.prefixes)}
	if len(patterns) > 0 {
		f.pattern = pattern.Lazy(anyOf(patterns).Str())
		f.lastNames = strings.Join(distinct(lastNames), "|")
		f.lastName = pattern.Lazy("(?s)^(?:" + f.lastNames + ")$")
	}
	if l.secrets != nil {
		f.templates, f.except = pattern.Lazy(l.secrets.templates), l.secrets.except.matcher()
		f.others = (&folderList{patterns: l.patterns}).matcher()
	}
	return f
}

// Cover reports whether a key is at or below an entry.
func (f *Folders) Cover(key string) bool {
	for i := range len(key) {
		if key[i] == '/' {
			if _, found := slices.BinarySearch(f.prefixes, key[:i+1]); found {
				return true
			}
		}
	}
	return f.HasGlobs() && f.pattern().MatchString(key) && !f.spares(key)
}

// spares reports whether a key that matches a glob is only a template, or is excepted.
func (f *Folders) spares(key string) bool {
	if f.templates == nil || f.others != nil && f.others.Cover(key) {
		return false
	}
	return !f.pattern().MatchString(f.templates().ReplaceAllString(key, plainName)) || f.except != nil && f.except.Cover(key)
}

// Below returns the plain entries below a key, relative to it.
func (f *Folders) Below(key string) (relative []string) {
	at, found := slices.BinarySearch(f.prefixes, key)
	if found {
		at++
	}
	for ; at < len(f.prefixes) && strings.HasPrefix(f.prefixes[at], key); at++ {
		relative = append(relative, strings.TrimSuffix(f.prefixes[at][len(key):], "/"))
	}
	return relative
}

// HasGlobs reports whether any entry is a glob.
func (f *Folders) HasGlobs() bool { return f.pattern != nil }

// MayEndIn is a quick test of whether a glob could match a path with this last
// name, in the form that keys have it.
func (f *Folders) MayEndIn(name string) bool { return f.HasGlobs() && f.lastName().MatchString(name) }

// NameTest returns MayEndIn for one goroutine, in a form that is quicker for many names.
func (f *Folders) NameTest() func(name string) bool {
	if !f.HasGlobs() {
		return f.MayEndIn
	}
	quick := newAutomaton(f.lastNames)
	return func(name string) bool {
		if matches, isSure := quick.match(name); isSure {
			return matches
		}
		return f.MayEndIn(name)
	}
}

// Hosts is a list of sensitive hosts. Unlike in an allow-list, an entry with no
// port stands for every port.
type Hosts map[weburl.URL]bool

// hostNames takes entries that hostList has accepted.
func hostNames(entries []located) Hosts {
	if len(entries) == 0 {
		return nil
	}
	hosts := Hosts{}
	for _, entry := range entries {
		authority, subdomains := strings.CutPrefix(entry.text, "*.")
		host, port, _ := weburl.ParseHost(authority)
		if subdomains {
			host = "." + host
		} else if entry.text == "*" {
			host = ""
		}
		hosts[weburl.URL{Host: host, Port: port}] = true
	}
	return hosts
}

// Cover reports whether a URL's host is in the list.
func (h Hosts) Cover(u weburl.URL) bool {
	if h == nil {
		return false
	}
	for i := range len(u.Host) + 1 {
		if suffix := u.Host[i:]; (i == 0 || suffix == "" || suffix[0] == '.') && (h[weburl.URL{Host: suffix}] || h[weburl.URL{Host: suffix, Port: u.Port}]) {
			return true
		}
	}
	return false
}
