package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/value"
)

// An Entry is an entry under tools as it is written, for those who check it.
type Entry struct {
	Key  string
	Line int
	// Name is the part of the key after the server's, and Server is empty without one.
	Server, Name string
	IsGlob       bool
	// ForOutput says that it cannot be called, and only sets what a result must be.
	ForOutput bool
	// AdmitsAll says that it lets anyone call a tool, whatever the allow rules say. Only [Settings.EntriesFor] sets it.
	AdmitsAll bool
	// AdmitsNone says that it has no mode, and is for all of a server's tools.
	AdmitsNone bool
	// OnlyEnables says that it sets enabled: true, and no more.
	OnlyEnables bool
	// SetsFlows says that it makes them private or outbound.
	SetsFlows bool
	Args      []Arg
	// Schema is undefined without one.
	Schema value.Value
}

func (e *entry) outline() Entry {
	out := Entry{Key: e.key, Line: e.node.Line, Name: e.key, IsGlob: e.isGlob, ForOutput: e.disabled && e.output != nil, Args: e.args, Schema: e.schema.Document()}
	out.OnlyEnables, out.SetsFlows = e.onlyEnables(), e.setsFlows()
	if server, name, found := strings.Cut(e.key, "/"); found {
		out.Server, out.Name = server, name
	}
	out.AdmitsNone = e.admitsNone(out.Server)
	return out
}

// Entries returns them in the order of the file.
func (s *Settings) Entries() (entries []Entry) {
	for _, e := range s.tools.entries() {
		entries = append(entries, e.outline())
	}
	return entries
}

// EntriesFor returns the entries that match a tool, the most specific first.
func (s *Settings) EntriesFor(server, name string) (entries []Entry) {
	all := s.tools.matchingCall(server, name)
	for _, e := range all {
		out := e.outline()
		out.AdmitsAll = all.admitsAll(e)
		entries = append(entries, out)
	}
	return entries
}

// EntryFor returns the key of a tool's most specific entry, or "".
func (s *Settings) EntryFor(server, name string) string {
	if entries := s.EntriesFor(server, name); entries != nil {
		return entries[0].Key
	}
	return ""
}

// An Inheritance is a restriction that a tool has from another entry than its most specific.
type Inheritance struct{ Key, From string }

// Inherited returns those of a tool, if the entry with a key is its most specific.
func (s *Settings) Inherited(key, server, name string) []Inheritance {
	if m := s.applying(server, name); m != nil && m.key == key {
		return m.inherited
	}
	return nil
}

// MasksWithoutSecrets returns the lines of the mask lists that get secret without saying so.
func (s *Settings) MasksWithoutSecrets() (lines []int) {
	for _, o := range s.outputs() {
		if len(o.mask) > 0 && o.maskSecrets == nil && !slices.Contains(kindsOf(o.mask), sensitive.Secret) && masksSecrets(o, &s.Text.output) {
			lines = append(lines, o.maskLine)
		}
	}
	return lines
}

// Names reports whether an entry's key fits a tool, though another entry may win.
func (e Entry) Names(server, name string) bool { return keyMatches(e.Key, server, name) }

// IsFor reports whether an entry can apply to the tools of a server.
func (e Entry) IsFor(server string) bool {
	matches, _ := path.Match(e.Server, server) // a glob that is cut in two matches nothing
	return e.Server == "" || matches
}

// Profile returns the mode and the roles that are built in for a tool. The mode is
// empty if it has no profile, or its schema does not fit that.
func Profile(name string, inputSchema value.Value) (mode string, args []Arg) {
	if profile := profileFor(name, inputSchema); !profile.unfit {
		return profile.mode, profile.args
	}
	return "", nil
}

// AllowedDirs returns the entries of allowed_dirs as they are written.
func (s *Settings) AllowedDirs() (entries []string) {
	for _, entry := range s.allowedDirs {
		entries = append(entries, entry.text)
	}
	return entries
}
