package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/pdp/internal/weburl"
)

// Marks holds the lists that are matched before any rule runs, because a fact
// depends on them. An empty list is nil.
type Marks struct {
	// Forbids is the same for policies with the same forbidden_dirs.
	Forbids                  string
	Forbidden, SensitiveDirs *Folders
	SensitiveHosts           Hosts
}

// Folders matches the keys of paths against a list, as the library does.
type Folders struct {
	prefixes          []string // sorted
	pattern, lastName func() *regexp.Regexp
}

func (l *folderList) matcher() *Folders {
	if len(l.prefixes)+len(l.patterns) == 0 {
		return nil
	}
	f := &Folders{prefixes: distinct(l.prefixes)}
	if len(l.patterns) > 0 {
		f.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(l.value().Field("pattern").Str()) })
		f.lastName = sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile("(?s)^(?:" + strings.Join(distinct(l.lastNames), "|") + ")$")
		})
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
	return f.HasGlobs() && f.pattern().MatchString(key)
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
