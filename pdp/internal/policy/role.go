package policy

import "slices"

// Role is what an argument means to the rules.
type Role string

// The roles.
const (
	Read    Role = "read"
	List    Role = "list"
	Search  Role = "search"
	Exclude Role = "exclude"
	Filter  Role = "filter"
	Glob    Role = "glob"
	Cwd     Role = "cwd"
	Write   Role = "write"
	Edit    Role = "edit"
	Delete  Role = "delete"
	Content Role = "content"
	URL     Role = "url"
	Method  Role = "method"
	SQL     Role = "sql"
	Shell   Role = "shell"
	// Recipient is for whom something is sent to, such as an e-mail address.
	Recipient Role = "recipient"
	// None is for an argument that is no path or command, whatever its name suggests.
	None Role = "none"

	// Mention is for a word of a command that may be a path. No argument has it.
	Mention Role = "mention"
	// URI is for the address of a resource. No tool's argument has it.
	URI Role = "uri"
)

// Traits is what follows from a role.
type Traits struct {
	Role Role
	// Facts holds the keys of input.facts that it can fill. Those that none of a tool's
	// roles fills are fixed, and their rules are dropped.
	Facts []string
	// Risk is the least tier of a tool that has it and sets no safety.
	Risk string
	// IsPath says that it names a file or folder, and Changes that the tool may change files.
	IsPath, Changes bool
	// Narrows says that it can keep a search from something.
	Narrows bool
	// Internal says that settings cannot give it.
	Internal bool
	// Ordinary and Risky are values that most policies pass, and stop.
	Ordinary, Risky string
}

var fillsPaths = []string{"paths"}

// Roles is the table of roles. It must not be changed at run time.
var Roles = []Traits{
	{Role: Read, Facts: fillsPaths, Risk: "low", IsPath: true, Ordinary: "docs/a.txt", Risky: ".env"},
	{Role: List, Facts: fillsPaths, Risk: "low", IsPath: true, Ordinary: "docs", Risky: "/"},
	{Role: Search, Facts: fillsPaths, Risk: "low", IsPath: true, Ordinary: "docs", Risky: "../elsewhere"},
	{Role: Exclude, Narrows: true},
	{Role: Filter, Narrows: true},
	{Role: Glob, Facts: fillsPaths, Risk: "low", IsPath: true, Ordinary: "docs/*.txt"},
	{Role: Write, Facts: fillsPaths, Risk: "medium", IsPath: true, Changes: true, Ordinary: "docs/b.txt", Risky: "../elsewhere"},
	{Role: Edit, Facts: fillsPaths, Risk: "medium", IsPath: true, Changes: true, Ordinary: "docs/a.txt", Risky: "../elsewhere"},
	{Role: Delete, Facts: fillsPaths, Risk: "high", IsPath: true, Changes: true, Ordinary: "docs/a.txt", Risky: "../elsewhere"},
	{Role: Content, Facts: []string{"content_size", "masks"}, Risk: "medium", Ordinary: "text"},
	{Role: URL, Facts: []string{"urls", "destinations"}, Risk: "low", Ordinary: "https://example.com/", Risky: "file:///etc/passwd"},
	{Role: Method, Facts: []string{"methods"}, Ordinary: "GET"},
	{Role: SQL, Facts: []string{"sql", "masks"}, Risk: "low", Ordinary: "SELECT 1", Risky: "DROP TABLE orders"},
	{Role: Shell, Facts: []string{"shell", "paths", "content_size", "masks"}, Risk: "medium", Changes: true, Ordinary: "ls", Risky: "cat .env"},
	{Role: Recipient, Facts: []string{"destinations"}, Risk: "medium", Ordinary: "ops@example.com"},
	{Role: Cwd, Facts: fillsPaths, IsPath: true, Ordinary: "docs", Risky: "../elsewhere"},
	{Role: None},
	{Role: Mention, Internal: true},
	{Role: URI, Facts: []string{"paths", "urls", "destinations"}, Internal: true, Ordinary: "https://example.com/", Risky: "file:///etc/passwd"},
}

var noTraits Traits

// Traits returns the role's row of [Roles]. A role that the settings refuse has an empty one.
func (r Role) Traits() *Traits {
	for i := range Roles {
		if Roles[i].Role == r {
			return &Roles[i]
		}
	}
	return &noTraits
}

// Fills reports whether an argument of this role can add to a key of input.facts.
func (r Role) Fills(fact string) bool { return slices.Contains(r.Traits().Facts, fact) }

func roleNames() (names []string) {
	for _, t := range Roles {
		if !t.Internal {
			names = append(names, string(t.Role))
		}
	}
	return names
}
