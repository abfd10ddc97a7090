package naming

import (
	"slices"
	"strings"
)

// A Vocabulary is some words in lower case.
type Vocabulary []string

// In reports whether any of the words is one of these.
func (v Vocabulary) In(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(v, word) })
}

// What the words of a tool's name say that it does.
var (
	Reads   = Vocabulary(strings.Fields("get read list ls search find grep query describe show view cat head tail stat count lookup inspect fetch retrieve load explain status diff info tree"))
	Writes  = Vocabulary(strings.Fields("write save create mkdir export download put store dump screenshot"))
	Edits   = Vocabulary(strings.Fields("edit append patch update modify replace insert"))
	Deletes = Vocabulary(strings.Fields("delete remove rm rmdir unlink erase trash"))
	Moves   = Vocabulary(strings.Fields("move mv rename"))
	Copies  = Vocabulary(strings.Fields("copy cp"))
	// Scans show or pack the content of all that is in a folder.
	Scans = Vocabulary(strings.Fields("search grep rg diff zip tar archive"))
	Files = Vocabulary(strings.Fields("path paths file files dir dirs directory directories folder folders"))

	// Sends take all that their source holds elsewhere, and receives fill their destination.
	Sends    = Vocabulary(strings.Fields("upload attach scp rsync backup zip tar compress"))
	receives = Vocabulary(strings.Fields("download scp rsync backup zip tar compress unzip"))
	// Selects pick a part of a document, and KeyStores take commands of their own.
	Selects   = Vocabulary(strings.Fields("get query lookup json yaml"))
	KeyStores = Vocabulary(strings.Fields("redis valkey memcached etcd kv"))
	Runs      = Vocabulary(strings.Fields("run exec execute"))
	Shells    = Vocabulary(strings.Fields("shell bash sh zsh terminal"))

	// Lists show no content, and Walks go through all that is below a folder.
	Lists = Vocabulary(strings.Fields("list ls stat exists"))
	Walks = Vocabulary(strings.Fields("search find grep tree"))
	// Secrets must stay so, even from a tool that only reads.
	Secrets = Vocabulary(strings.Fields("env environment secret secrets password passwords credential credentials token tokens key keys"))

	// acts change something that need not be a file.
	acts = Vocabulary(strings.Fields("add set send publish exec execute eval evaluate kill stop start restart reset drop clear purge destroy wipe " +
		"truncate pay buy cancel approve revoke install uninstall upgrade upload apply mark close toggle enable disable assign submit " +
		"restore revert rollback rotate flush"))
	// deeds are acts too, but for where they name what is read, as in get_commit.
	deeds   = Vocabulary(strings.Fields("commit merge push post run deploy order refund transfer grant change"))
	getters = Vocabulary(strings.Fields("get retrieve describe show read"))
	joiners = Vocabulary(strings.Fields("and or then"))

	// reports are things that a tool may show, or may as well make.
	reports = Vocabulary(strings.Fields("log logs reflog blame history changelog analyze analysis summary stats instructions docs help version ping"))
	// reporters are programs whose subcommands of those names only show.
	reporters = Vocabulary(strings.Fields("git hg svn kubectl helm docker"))
)

// Acts reports whether the words of a tool's name say that it changes something.
func Acts(words []string) bool {
	for at, word := range words {
		before := words[:at]
		// In list_push, the list is what changes.
		isRead := getters.In(before) || at < len(words)-1 && (Lists.In(before) || Walks.In(before))
		if slices.Contains(deeds, word) && (!isRead || joiners.In(words)) {
			return true
		}
	}
	return slices.Concat(Writes, Edits, Deletes, Moves, Copies, acts).In(words)
}

// IsLocalEnd reports whether the names of a tool and of its source or destination say that this is on the disk.
func IsLocalEnd(tool, argument []string) bool {
	return Sends.In(tool) && Sources.In(argument) || receives.In(tool) && Destinations.In(argument)
}

// NamesReport reports whether a tool's name has a word such as log, which it may read or may write.
func NamesReport(words []string) bool { return reports.In(words) }

// ShowsHistory reports whether a tool is named after a command of Git that shows commits.
func ShowsHistory(words []string) bool {
	return slices.Equal(words, []string{"git", "log"}) || slices.Equal(words, []string{"git", "show"})
}

// ShowsReport reports whether a tool is named after a command that only shows, as git_log is.
func ShowsReport(words []string) bool {
	return len(words) == 2 && reporters.In(words[:1]) && reports.In(words[1:])
}

// What the words of an argument's name say of its part in a call.
var (
	Sources      = Vocabulary(strings.Fields("source sources src from input old"))
	Destinations = Vocabulary(strings.Fields("destination dest dst to target output out new save"))
	// Programs are code in some language, and Contents text to be saved.
	Programs = Vocabulary(strings.Fields("script code expression function"))
	Contents = Vocabulary(strings.Fields("content contents text data body"))
	// Repositories are folders on this disk, or names on another machine.
	Repositories = Vocabulary(strings.Fields("repo repository"))
)
