// Package naming says what the English names of a tool and of its arguments suggest.
// None of that is proof, so it may only add checks, or be proposed to a person.
package naming

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Kind is what an argument seems to hold.
type Kind int

// The kinds.
const (
	Other Kind = iota
	Path
	WorkingFolder
	Command
	// Operands are the words that follow a command, if the call has one.
	Operands
	// End is a source or a destination, which is a path if the tool deals with files.
	End
	// URI is a path if its scheme is file.
	URI
	// Script is code, which is a command if the tool runs it in a shell.
	Script
)

var word = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// Words splits a name in any of the usual styles.
func Words(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(word.FindAllString(name, -1), " ")))
}

// lastWord is asked about every key of every call, so it uses no regular expression.
func lastWord(name string) (before, last string) {
	name = strings.TrimRight(name, "0123456789_- ")
	at := len(name)
	for at > 0 && 'a' <= name[at-1] && name[at-1] <= 'z' {
		at--
	}
	isUpper := at == len(name)
	for at > 0 && 'A' <= name[at-1] && name[at-1] <= 'Z' {
		at--
		if !isUpper {
			break
		}
	}
	return name[:at], strings.ToLower(name[at:])
}

// OfName returns what an argument's name says that it is.
func OfName(name string) Kind {
	before, last := lastWord(name)
	switch last {
	case "path", "paths":
		if _, previous := lastWord(before); slices.Contains(notOnDisk, previous) {
			return Other
		}
		return Path
	case "dir", "directory", "folder":
		if _, previous := lastWord(before); previous == "work" || previous == "working" {
			return WorkingFolder
		}
		return Path
	case "file", "files", "filename", "filenames", "filepath", "filepaths", "pathname", "dirs", "dirname", "directories", "folders", "attachment", "attachments":
		return Path
	case "name", "names", "line":
		if _, previous := lastWord(before); previous == "file" && last != "line" {
			return Path
		} else if (previous == "command" || previous == "cmd") && last == "line" {
			return Command
		}
	case "cwd", "workdir":
		return WorkingFolder
	case "command", "commands", "cmd", "cmds", "commandline", "cmdline", "argv":
		return Command
	case "args", "arguments":
		return Operands
	case "source", "sources", "src", "from", "destination", "dest", "dst", "to", "target":
		return End
	case "uri", "uris", "url", "urls", "href", "endpoint", "webhook":
		return URI
	}
	return Other
}

// OfLooseName is for a name of which [OfName] says nothing. What it says is enough for a check,
// but not for a role: pathInProject may have to stay relative, and a script be in any language.
func OfLooseName(name string) Kind {
	before, last := lastWord(name)
	if last == "script" || last == "scripts" || last == "code" && before == "" {
		return Script
	}
	const mostWords = 3 // after the one that says what it is
	for range mostWords {
		if last == "" || slices.Contains(notOnDisk, last) || slices.Contains(leftOut, last) {
			break
		}
		if before, last = lastWord(before); slices.Contains(prepositions, last) {
			if kind := OfName(before); kind == Path || kind == Command {
				return kind
			}
		}
	}
	return Other
}

var (
	prepositions = strings.Fields("in inside within under on to of from relative")
	// leftOut holds the words for files that a tool is to leave alone.
	leftOut = strings.Fields("exclude ignore skip")
)

// IsAnyPath reports whether an argument's name says path, and neither that it is a file's nor that it is written.
func IsAnyPath(name string) bool {
	words := Words(name)
	return slices.Equal(words, []string{"path"}) || slices.Equal(words, []string{"paths"}) || len(words) == 2 && parts.In(words[:1])
}

// parts holds the words for what a path in a document leads to.
var parts = Vocabulary(strings.Fields("key value attribute setting"))

// notOnDisk holds the words that make a path one in a document or a service.
var notOnDisk = strings.Fields("json x api url uri request route field property")

var (
	saysPath       = pattern.Lazy(`(?i)^(\w+ ){0,2}((absolute|relative|file|directory|folder) paths?\b|paths? (to|of) (\w+ ){0,3}(file|director|folder))`)
	saysCommand    = pattern.Lazy(`(?i)^(\w+ ){0,2}((shell|bash|terminal) (command|script)|command( line)? to (run|execute))`)
	saysURL        = pattern.Lazy(`^(?i:the |a |an )?URL\b`)
	saysSQL        = pattern.Lazy(`(?i)\b(sql|sqlite|mysql|postgres|postgresql)\b|(?-i:\bSELECT\b)`)
	saysRepository = pattern.Lazy(`(?i)^(\w+ ){0,2}(path|directory) (to|of) (\w+ ){0,3}repo(sitory)?\b`)
	saysSaved      = pattern.Lazy(`(?i)^[^.]*\b(to (save|write)|be (saved|written))\b|^(the )?(destination|output) `)
)

// OfSchema returns what an argument's format or the start of its description says that it is.
func OfSchema(schema value.Value) Kind {
	format, description := schema.Field("format").Str(), schema.Field("description").Str()
	switch {
	case slices.Contains([]string{"path", "file-path", "directory-path", "filepath"}, format):
		return Path
	case format == "uri":
		return URI
	case description == "":
		return Other
	case saysPath().MatchString(description):
		return Path
	case saysCommand().MatchString(description):
		return Command
	case saysURL().MatchString(description):
		return URI
	}
	return Other
}

// MentionsSQL reports whether a description, or the words of a name, speak of SQL.
func MentionsSQL(text string) bool { return saysSQL().MatchString(text) }

// IsRepository reports whether an argument seems to be the folder of a repository.
func IsRepository(name, description string) bool {
	words := Words(name)
	return len(words) == 2 && Repositories.In(words[:1]) && OfName(name) == Path && !IsOneFile(name) || saysRepository().MatchString(description)
}

// IsSaved reports whether the description of a path says that it is written.
func IsSaved(description string) bool {
	return saysSaved().MatchString(strings.ReplaceAll(description, " .", " ")) // as in "a .json file"
}

// IsOneFile reports whether an argument's name is that of a file, which a folder cannot stand in for.
func IsOneFile(name string) bool {
	words := strings.Join(Words(name), "")
	return strings.HasSuffix(words, "file") || strings.HasSuffix(words, "filename")
}

// IsRemote reports whether a tool with these arguments has its paths in a hosted repository or a bucket.
func IsRemote(has func(argument string) bool) bool {
	return has("owner") && (has("repo") || has("repository")) || has("bucket") || has("Bucket")
}
