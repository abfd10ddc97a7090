package facts

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/fileuri"
	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

type inferredFields struct{ paths, shell value.Value }

var inferredRecord = value.NewRecord[inferredFields]()

// An inference gathers the facts of the arguments that have no role, but seem to be paths
// or commands. It works apart from the call's own gathering, and so rewrites nothing.
type inference struct {
	gathering
	// hosted says that the tool's paths are in a repository or a bucket elsewhere.
	hosted bool
}

// inferred returns those facts, or undefined if there are none.
func (g *gathering) inferred() value.Value {
	var room [4]suspect
	suspects := g.declared.find(room[:0], g.args)
	if len(suspects) == 0 {
		return value.Value{}
	}
	// An agent can add any argument to a call, so one counts only if the tool is known to take it.
	takes := func(name string) bool {
		return g.args.Field(name).Defined() && (g.tool.Profiled && !g.tool.Guessed || g.declared.child(name) != nil)
	}
	in := &inference{gathering{Gatherer: g.Gatherer, Scene: g.Scene, base: g.base, items: g.items}, naming.IsRemote(takes)}
	bases := []string{g.base}
	for _, s := range suspects {
		if s.kind == naming.WorkingFolder && s.value.IsString() && len(bases) < maxBases {
			if folder, err := disk.Absolute(s.value.Str(), g.base, g.Home); err == nil && !slices.Contains(bases, folder) {
				bases = append(bases, folder)
			}
		}
	}
	for _, in.base = range bases { // whether the tool heeds its working folder is not known
		for _, s := range suspects {
			in.add(s)
		}
	}
	if in.items > MaxItems {
		g.fault("limit", "the call has more than %d paths and commands", MaxItems)
	}
	if len(in.paths)+len(in.shell) == 0 {
		return value.Value{}
	}
	in.lookBelow()
	facts := inferredRecord.Object(&inferredFields{paths: in.list(in.pathFacts()), shell: in.list(in.shell)})
	g.sensitive = g.sensitive || in.sensitive
	return facts
}

// maxBases bounds the working folders that the other suspects are tried from.
const maxBases = 8

func (in *inference) add(s suspect) {
	switch s.kind {
	case naming.Command:
		in.addCommand(s)
	case naming.Script:
		if in.isShell(s) || naming.Runs.In(in.verbs) && !slices.Contains(naming.Words(s.name), "code") {
			in.addCommand(s)
		}
	case naming.URI:
		for _, text := range textsOf(s.value) {
			if scheme, _ := fileuri.Scheme(text); scheme == "file" {
				in.addPath(s.name, in.roleOf(s.name), text)
			}
		}
	case naming.WorkingFolder:
		in.addPath(s.name, policy.Cwd, s.value.Str())
	case naming.Path, naming.End:
		if in.hosted {
			return
		}
		for _, text := range textsOf(s.value) {
			in.addPathLike(s, text)
		}
	}
}

// addPathLike takes a text of an argument that is named like a path, a source or a destination.
func (in *inference) addPathLike(s suspect, text string) {
	switch name := wordsOf(s.name); {
	case s.kind == naming.Path && in.mayBeField(s, in.roleOf(s.name), text):
		in.addPathIf(in.mayExist, s.name, in.roleOf(s.name), text)
	case s.kind == naming.Path, in.isAboutFiles, naming.IsLocalEnd(in.verbs, name):
		in.addPath(s.name, in.roleOf(s.name), text)
	case naming.Sources.In(name):
		in.addPathIf(isFile, s.name, policy.List, text)
	}
}

// mayBeField reports whether a path may be one in a document, as data.key is, for a tool that would not create it.
func (in *inference) mayBeField(s suspect, role policy.Role, text string) bool {
	if s.isDescribed || in.isAboutFiles || !naming.IsAnyPath(s.name) || strings.ContainsAny(text, `/\`) {
		return false
	}
	if strings.HasPrefix(text, "$.") || strings.Contains(text, "].") {
		return role == policy.List || role == policy.Mention
	}
	return role == policy.List && strings.Index(text, ".") > 0 && naming.Selects.In(in.verbs) && !naming.Acts(in.verbs)
}

// textsOf returns a string, those in an array, or the keys of an object, as in {"a.txt": "…"}.
func textsOf(v value.Value) (texts []string) {
	all := []value.Value{v}
	if v.Kind() == value.KindArray {
		all = v.Values()
	} else if v.Kind() == value.KindObject {
		all = v.Keys()
	}
	for _, text := range all {
		if text.IsString() {
			texts = append(texts, text.Str())
		}
	}
	return texts
}

func dealsWithFiles(verbs []string) bool {
	return naming.Files.In(verbs) || naming.Copies.In(verbs) || naming.Moves.In(verbs)
}

// roleOf goes by the names of the tool and of the argument. Where they do not say, it is Mention.
func (in *inference) roleOf(argument string) policy.Role {
	verbs, name := in.verbs, wordsOf(argument)
	removes := naming.Deletes.In(verbs) || naming.Moves.In(verbs)
	changes := naming.Writes.In(verbs) || naming.Edits.In(verbs) || naming.Copies.In(verbs) || naming.Moves.In(verbs)
	switch {
	case naming.Destinations.In(name) && (changes || slices.Contains(name, "output")):
		return policy.Write
	case removes && (naming.Files.In(verbs) || len(verbs) == 1): // delete_branch leaves its folder there
		return policy.Delete
	case naming.Copies.In(verbs), naming.Sends.In(verbs) && naming.Sources.In(name):
		return policy.Read
	case naming.Sources.In(name) && !removes:
		return policy.List
	case changes:
		return policy.Write
	case naming.Scans.In(verbs):
		return policy.Search
	case naming.Reads.In(verbs) && !removes:
		return policy.List
	}
	return policy.Mention
}

func (in *inference) addPath(argument string, role policy.Role, text string) {
	if scheme, _ := fileuri.Scheme(text); scheme == "file" {
		file, err := fileuri.Parse(text)
		if err != nil { // the tool may still find a file by it
			in.record(path{arg: &policy.Arg{Key: argument, Role: role}, Place: disk.Place{Path: clip(text)}, err: err})
			return
		}
		text = file.Path
	} else if strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") {
		return
	}
	in.items++
	if text == "" || in.items > MaxItems || !canExist(text) {
		return
	}
	if _, err := disk.Absolute(text, in.base, in.Home); err != nil {
		return
	}
	arg := &policy.Arg{Key: argument, Role: role}
	readings := []string{text}
	if !filepath.IsAbs(text) && !strings.HasPrefix(text, "~") {
		text = in.base + string(filepath.Separator) + text
	}
	if filepath.IsAbs(text) && in.physical(text) != "" { // it is forwarded as written, with its ..
		readings = append(readings, in.physical(text))
	}
	for _, reading := range readings {
		p := in.resolve(arg, reading)
		if in.isOffDisk(p.Path) {
			continue
		}
		if p.err == nil && role == policy.Search {
			p.reveals = len(in.forbiddenBelow(&p)) > 0
		}
		p.apart = true
		in.record(p)
	}
}

// isOffDisk reports whether not even the first name of a path exists, as in /v1/users.
func (in *inference) isOffDisk(absolute string) bool {
	volume := filepath.VolumeName(absolute)
	first, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(absolute[len(volume):]), "/"), "/")
	if in.tool.Remote {
		return false
	}
	exists, _ := in.Disk.Entry(volume + string(filepath.Separator) + first)
	return !exists
}

// addCommand reads a line with the operands beside it. An array may be the words of one
// command, or a line each.
func (in *inference) addCommand(s suspect) {
	if s.value.Kind() == value.KindObject {
		return
	}
	lines := textsOf(s.value)
	var operands string
	for i, key := range s.beside.Keys() {
		if given := s.beside.Values()[i]; naming.OfName(key.Str()) == naming.Operands && given.IsString() {
			operands += " " + given.Str()
		} else if naming.OfName(key.Str()) == naming.Operands {
			operands += " " + quoted(textsOf(given))
		}
	}
	if s.value.IsString() {
		lines[0] += operands
	} else {
		hasNoSpace := func(line string) bool { return !strings.ContainsFunc(line, unicode.IsSpace) }
		lines = append(slices.DeleteFunc(lines, hasNoSpace), quoted(textsOf(s.value))+operands)
	}
	for _, line := range lines {
		in.addLine(s, line)
	}
}

func quoted(words []string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString("'" + strings.ReplaceAll(word, "'", `'\''`) + "' ")
	}
	return line.String()
}

// addLine takes a line that is not Bash for words, of which those count that name a file.
func (in *inference) addLine(s suspect, line string) {
	in.items++
	if in.items > MaxItems {
		return
	}
	env := in.environment()
	env.Unasked = true
	env.MayBeOther = !in.isShell(s) && (s.kind == naming.Script || naming.KeyStores.In(in.verbs))
	argument, before := s.name, len(in.shell)
	in.addShellIn(env, &policy.Arg{Key: argument, Role: policy.Shell}, new(value.String(line)))
	if len(in.shell) == before || !in.shell[before].Field("error").Defined() {
		return
	}
	in.shell[before] = roughLine(argument, line)
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`;|&<>(){}=,", r) }
	for word := range strings.FieldsFuncSeq(line, isSeparator) {
		in.addPathIf(in.mayExist, argument, policy.Mention, word)
	}
}

// isShell reports whether the tool's name, or an argument beside a suspect, names a shell.
func (in *inference) isShell(s suspect) bool {
	return naming.Shells.In(in.verbs) || naming.Shells.In([]string{strings.ToLower(s.beside.Field("language").Str())})
}

// addPathIf keeps only the paths that count.
func (in *inference) addPathIf(counts func(path) bool, argument string, role policy.Role, text string) {
	known := len(in.paths)
	in.addPath(argument, role, text)
	in.paths = append(in.paths[:known], slices.DeleteFunc(in.paths[known:], func(p path) bool { return !counts(p) })...)
}

func (in *inference) mayExist(p path) bool { return p.Exists || in.tool.Remote }

func isFile(p path) bool { return p.Exists && !p.IsDir }
