package policy

import (
	"path"
	"strings"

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
	Args      []Arg
	// Schema is undefined without one.
	Schema value.Value
}

func (e *entry) outline() Entry {
	out := Entry{Key: e.key, Line: e.node.Line, Name: e.key, IsGlob: e.isGlob, ForOutput: e.disabled && e.output != nil, Args: e.args, Schema: e.schema.Document()}
	if server, name, found := strings.Cut(e.key, "/"); found {
		out.Server, out.Name = server, name
	}
	return out
}

// Entries returns them in the order of the file.
func (s *Settings) Entries() (entries []Entry) {
	for _, e := range s.tools.entries() {
		entries = append(entries, e.outline())
	}
	return entries
}

// EntryFor returns the key of the entry that applies to a tool, or "".
func (s *Settings) EntryFor(server, name string) string {
	if e := s.tools.find(server, s.tools.ownName(server, name)); e != nil {
		return e.key
	}
	return ""
}

// Names reports whether an entry's key fits a tool, though another entry may win.
func (e Entry) Names(server, name string) bool { return (&entry{key: e.Key}).matches(server, name) }

// IsFor reports whether an entry can apply to the tools of a server.
func (e Entry) IsFor(server string) bool {
	matches, _ := path.Match(e.Server, server) // a glob that is cut in two matches nothing
	return e.Server == "" || matches
}

// Profile returns the mode and the roles that are built in for a tool. The mode is
// empty if it has no profile, or its schema does not fit that.
func Profile(name string, inputSchema value.Value) (mode string, args []Arg) {
	if profile := profiles()[name]; profile != nil {
		if args, unfit := fit(profile.args, inputSchema); !unfit {
			return profile.mode, args
		}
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

// SettingsName returns the name of the settings in messages. It is the policy's own
// if they have no file.
func (s *Files) SettingsName() string {
	if s.settings == nil {
		return s.path
	}
	return s.settings.name
}

// Folder returns what relative entries in the settings start from.
func (s *Files) Folder() string { return s.folder }

// In returns the same files as if they were in another folder.
func (s *Files) In(folder string) *Files {
	moved := *s
	moved.folder = folder
	return &moved
}

// WithoutSettings returns the Rego and the data alone.
func (s *Files) WithoutSettings() *Files {
	rest := *s
	rest.settings = nil
	return &rest
}
