package facts

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/shell"
	"github.com/interlock/interlock/pdp/internal/value"
)

type (
	lineFields    struct{ arg, commands, variables, harmful, unknown, hides, error value.Value }
	commandFields struct{ key, name, words, entry, group, does, danger, tail, plainKey, wrapperKey, wrappedKey value.Value }
)

var (
	lineRecord    = value.NewRecord[lineFields]()
	commandRecord = value.NewRecord[commandFields]()
)

var useRoles = [...]policy.Role{
	shell.Mention: policy.Mention, shell.Exists: policy.Read, shell.Stat: policy.Read, shell.Names: policy.Read, shell.RunIn: policy.Read,
	shell.Read: policy.Read, shell.Copy: policy.Read, shell.Search: policy.Search,
	shell.SearchTop: policy.Search, shell.ListBelow: policy.Search, shell.Write: policy.Write, shell.Edit: policy.Edit, shell.Delete: policy.Delete,
}

// addShell adds a fact for a command line, and one for each path in it.
func (g *gathering) addShell(arg *policy.Arg, v *value.Value) { g.addShellIn(g.environment(), arg, v) }

func (g *gathering) environment() shell.Environment {
	return shell.Environment{Cwd: g.base, Home: g.Home, Remote: g.tool.Remote, Disk: g.Disk, Programs: g.Programs}
}

func (g *gathering) addShellIn(env shell.Environment, arg *policy.Arg, v *value.Value) {
	parsed, err := shell.Parse(v.Str(), env)
	if err != nil {
		g.shell = append(g.shell, lineRecord.Object(&lineFields{arg: value.String(arg.Key), error: value.String(err.Error())}))
		return
	}
	g.items += len(parsed.Paths) + len(parsed.Commands)
	if g.items > MaxItems {
		g.fault("limit", "the call has more than %d paths and commands", MaxItems)
		return
	}
	hidden := map[shell.Slot][]shell.Name{}
	for _, named := range parsed.Paths {
		for _, p := range g.resolveWord(arg, named) {
			if p.err != nil && p.word {
				parsed.Unknown = append(parsed.Unknown, fmt.Sprintf("where %s leads", clip(named.Word)))
				continue
			}
			g.addWord(p, named, hidden)
		}
	}
	if len(hidden) > 0 {
		g.pending().lines = append(g.pending().lines, line{hidden, v})
	}
	if slices.ContainsFunc(parsed.Paths, func(p shell.Path) bool { return p.Use == shell.Write || p.Use == shell.Edit }) {
		g.contentSize += parsed.Content
	}
	g.runsMore = g.runsMore || slices.ContainsFunc(parsed.Commands, func(c shell.Command) bool { return c.Group != programs.Readers })
	g.shell = append(g.shell, lineFact(arg.Key, parsed))
}

// addWord records one path of a command.
func (g *gathering) addWord(p path, named shell.Path, hidden map[shell.Slot][]shell.Name) {
	onlyLooks := g.AllowReaders && (named.Use == shell.Exists || named.Use == shell.Stat || named.Use == shell.Names && !p.IsDir)
	switch {
	case p.err != nil:
	case onlyLooks && !g.tool.Remote && g.isForbidden(&p): // a listing of its folder shows as much
		for _, name := range slices.Compact([]string{p.Entry, p.Real, p.Path}) {
			g.recordFolder(p.arg.Key, policy.List, filepath.Dir(name))
		}
		return
	case onlyLooks && !g.tool.Remote && named.Use == shell.Exists:
		return
	case named.Possible && g.isForbidden(&p):
		if !named.Searched { // or else that search leaves it out, or asks
			g.recordFolder(p.arg.Key, policy.Search, named.Folder)
		}
		return
	case p.arg.Role == policy.Search:
		g.searchWord(&p, named, hidden)
	}
	g.record(p)
}

func (g *gathering) isForbidden(p *path) bool {
	return g.Forbidden != nil && slices.ContainsFunc(p.keys(), func(key value.Value) bool { return g.Forbidden.Cover(key.Str()) })
}

// recordFolder stands a folder in for a forbidden file. As a search, it reveals that.
func (g *gathering) recordFolder(argument string, role policy.Role, folder string) {
	p := g.resolve(&policy.Arg{Key: argument, Role: role}, folder)
	p.word, p.inLine, p.reveals = true, true, role == policy.Search
	g.record(p)
}

// roughLine returns the fact for a line that is not Bash. Another shell may run all of
// it, and Bash runs the lines before the fault.
func roughLine(argument, text string) value.Value { return lineFact(argument, shell.Split(text)) }

func lineFact(argument string, parsed *shell.Line) value.Value {
	commands := value.New(value.KindArray)
	for _, c := range parsed.Commands {
		fact := commandFields{key: value.String(policy.CommandKey(c.Words)), name: value.String(clip(c.Words[0])), words: value.Strings(c.Words)}
		fact.entry = value.StringIfAny(c.Entry)
		fact.group = value.StringIfAny(c.Group)
		fact.does, fact.danger = value.String(c.Does), flag(c.Danger)
		if c.Explicit {
			fact.tail = value.String(strings.Join(c.Tail, " "))
		}
		if c.Plain != nil {
			fact.plainKey = value.String(policy.CommandKey(c.Plain))
		}
		if len(c.Wrapper) > 0 {
			fact.wrapperKey = value.String(policy.CommandKey(c.Wrapper))
			fact.wrappedKey = value.String(policy.CommandKey(slices.Concat(c.Wrapper, c.Written)))
		}
		commands.Append(commandRecord.Object(&fact))
	}
	return lineRecord.Object(&lineFields{
		arg: value.String(argument), commands: commands, variables: value.Strings(parsed.Variables), harmful: value.Strings(parsed.Harmful),
		unknown: value.Strings(parsed.Unknown), hides: flag(parsed.Hides && len(parsed.Unknown) > 0),
	})
}

// resolveWord returns the paths that a word may stand for. Unlike a path
// argument it is forwarded as written, so a .. after a link has two readings:
// the kernel's, and that of a program which cleans the path first.
func (g *gathering) resolveWord(arg *policy.Arg, named shell.Path) (paths []path) {
	written := named.Word
	if !filepath.IsAbs(written) {
		written = named.Folder + string(filepath.Separator) + written
	}
	readings := []string{filepath.Clean(written)}
	if physical := g.physical(written); physical != "" && physical != readings[0] {
		readings = []string{physical, readings[0]}
	}
	for i, reading := range readings {
		if !named.Redirection && !canExist(reading) {
			continue
		}
		p := g.resolve(&policy.Arg{Key: arg.Key, Role: useRoles[named.Use]}, reading)
		if (named.IfExists || i > 0) && !p.Exists && !g.tool.Remote {
			continue
		}
		if named.Use == shell.SearchTop && !p.IsDir {
			p.arg.Role = policy.Read
		}
		reads := p.arg.Role == policy.Read && named.Use != shell.Copy
		p.word, p.apart = !named.Redirection, named.Redirection || reads
		p.inLine, p.runs = true, named.Use == shell.RunIn
		if reads {
			p.subtree = false
			if p.IsDir {
				p.arg.Role = policy.List
			}
		}
		paths = append(paths, p)
	}
	return paths
}

// physical removes each .. from an absolute path as the kernel does. It returns
// "" if there is none, or if the kernel would refuse the path.
func (g *gathering) physical(written string) string {
	if g.tool.Remote || !strings.Contains(written, "..") || !canExist(written) {
		return ""
	}
	at := filepath.VolumeName(written) + string(filepath.Separator)
	for name := range strings.SplitSeq(filepath.ToSlash(written[len(at):]), "/") {
		if name == ".." {
			place, err := g.Disk.Resolve(at)
			if err != nil {
				return at // so that the caller meets the error
			}
			at = place.Real
		}
		at = filepath.Join(at, name)
	}
	return at
}

// canExist is false for a long message or script, which no file is named.
func canExist(path string) bool {
	const maxName, maxPath = 255, 2 * 4096 // a folder, and a word that starts from it
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if len(name) > maxName {
			return false
		}
	}
	return len(path) <= maxPath
}
