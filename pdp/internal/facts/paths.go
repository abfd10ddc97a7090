package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A path is one place that a call touches.
type path struct {
	disk.Place
	arg *policy.Arg
	err error

	below      []string // what else it touches, relative to the path
	overwrites bool
	subtree    bool
	incomplete bool

	inLine bool // of a command line
	word   bool // of a command, and no redirection
	runs   bool // a program works in it
	apart  bool // nothing is copied or moved to it or from it
	// For a search: something forbidden is below it, and the tool can leave that out.
	reveals, excludable bool
}

func (g *gathering) resolve(arg *policy.Arg, written string) path {
	p := path{arg: arg}
	absolute, err := disk.Absolute(written, g.base, g.Home)
	switch {
	case err != nil:
		p.Path, p.err = clip(written), err
	case g.tool.Remote:
		p.Place = disk.Place{Path: absolute, Entry: absolute, Real: absolute}
	default:
		if p.Place, p.err = g.Disk.Resolve(absolute); p.err != nil {
			p.Path = absolute
		}
	}
	p.overwrites = arg.Role == policy.Write && p.Exists && !p.IsDir
	p.subtree = arg.Role == policy.Delete || arg.Role == policy.Read && (p.IsDir || g.tool.Remote)
	return p
}

func (g *gathering) addPath(arg *policy.Arg, v *value.Value) {
	p := g.resolve(arg, v.Str())
	if p.err == nil && !g.tool.Remote && p.Path != v.Str() {
		g.Restricted = g.Restricted || g.misread(&p, v.Str())
		*v, g.Rewritten = value.String(p.Path), true
	}
	if p.err == nil && arg.Role == policy.Cwd {
		g.base = p.Path
	}
	if p.err == nil && arg.Role == policy.Search {
		g.search(&p)
	}
	g.record(p)
}

// misread reports whether a tool that got a path as written could reach another
// place than p: by a .. after a link, or by taking ~ for a folder's name.
func (g *gathering) misread(p *path, written string) bool {
	tilde, dots := strings.HasPrefix(written, "~"), strings.Contains(written, "..")
	if g.tool.Remote || !tilde && !dots {
		return false
	}
	if !filepath.IsAbs(written) {
		written = g.base + string(filepath.Separator) + written
	}
	if exists, _ := g.Disk.Entry(filepath.Join(g.base, "~")); !dots && !exists {
		return false
	}
	other, err := g.Disk.Resolve(cmp.Or(g.physical(written), filepath.Clean(written)))
	return err != nil || other.Entry != p.Entry
}

func (g *gathering) record(p path) {
	g.paths = append(g.paths, p)
	if p.arg.Role == policy.Delete && p.Entry != p.Real {
		// Some servers delete a link's target and others the link, so both count.
		p.Real, p.IsDir = p.Entry, false
		g.paths = append(g.paths, p)
	}
}

// lookBelow finds what the call touches inside folders: all that is in one that
// it reads or deletes, and where that would land in one that it writes.
func (g *gathering) lookBelow() {
	var copied []path
	for i := range g.paths {
		p := &g.paths[i]
		if p.subtree && p.IsDir {
			var complete bool
			p.below, complete = g.Disk.Below(p.Real, MaxItems-g.walked)
			g.walked += len(p.below)
			p.incomplete = !complete
		}
		if p.Exists && !p.apart && (p.arg.Role == policy.Read || p.arg.Role == policy.Delete) {
			copied = append(copied, *p)
		}
	}
	room := 2 * MaxItems // a source can land at two paths
	for i := range len(g.paths) {
		if p := g.paths[i]; p.arg.Role != policy.Write || p.apart || p.err != nil || p.Exists && !p.IsDir {
			continue
		}
		for _, source := range copied {
			room -= 1 + len(source.below)
			if room < 0 {
				g.paths[i].incomplete = true
				break
			}
			g.paths[i].receive(source, g.Disk)
			if g.paths[i].IsDir {
				// Like mv and cp, the tool may put the source inside the folder.
				inside := g.resolve(g.paths[i].arg, filepath.Join(g.paths[i].Path, filepath.Base(source.Path)))
				inside.word = g.paths[i].word
				inside.receive(source, g.Disk)
				g.paths = append(g.paths, inside)
			}
		}
	}
}

// receive records that the content of a folder may be moved or copied to p.
func (p *path) receive(source path, view disk.View) {
	p.below = append(p.below, source.below...)
	p.incomplete = p.incomplete || source.incomplete
	p.overwrites = p.overwrites || p.IsDir && slices.ContainsFunc(source.below, func(relative string) bool {
		exists, isDir := view.Entry(filepath.Join(p.Real, relative))
		return exists && !isDir
	})
}

type pathFields struct{ key, role, keys, subtree, overwrites, incomplete, real, path, arg, exists, isDir, word, inLine, runs, scratch, reveals, excludable, error value.Value }

var pathRecord = value.NewRecord[pathFields]()

func (g *gathering) pathFacts() []value.Value {
	facts := make([]value.Value, len(g.paths))
	for i := range g.paths {
		p := &g.paths[i]
		role, arg := value.String(string(p.arg.Role)), value.String(p.arg.Key)
		if p.err != nil {
			facts[i] = pathRecord.In(g.Arena, &pathFields{role: role, arg: arg, path: value.String(p.Path), error: value.String(p.err.Error())})
			continue
		}
		keys := p.keys()
		fact := pathFields{
			role: role, arg: arg, path: value.String(p.Path), real: value.String(p.Real), key: keys[0], keys: g.Arena.ArrayOf(keys...),
			exists: value.Bool(p.Exists), isDir: value.Bool(p.IsDir),
			subtree: value.Bool(p.subtree), overwrites: value.Bool(p.overwrites), incomplete: value.Bool(p.incomplete),
		}
		if p.inLine || p.reveals {
			fact.word, fact.inLine, fact.runs = flag(p.word), flag(p.inLine), flag(p.runs)
			fact.reveals, fact.excludable = flag(p.reveals), flag(p.excludable)
		}
		fact.scratch = flag(g.isScratch(p))
		facts[i] = pathRecord.In(g.Arena, &fact)
		if !g.changesSensitive && g.isSensitive(p, keys) {
			g.sensitive = true
			g.changesSensitive = !p.inLine || p.arg.Role == policy.Mention || p.arg.Role.Traits().Changes
		}
	}
	return facts
}

func (g *gathering) isSensitive(p *path, keys []value.Value) bool {
	dirs := g.SensitiveDirs
	return dirs != nil && (slices.ContainsFunc(keys, func(key value.Value) bool { return dirs.Cover(key.Str()) }) ||
		p.subtree && len(dirs.Below(keys[0].Str())) > 0 || p.incomplete && p.subtree && dirs.HasGlobs())
}

// isScratch is for allow_temp. Most paths are in the project, and cost no look at the disk.
func (g *gathering) isScratch(p *path) bool {
	if !g.AllowTemp || g.tool.Remote || p.Real == g.Project || strings.HasPrefix(p.Real, g.Project+string(filepath.Separator)) {
		return false
	}
	return g.Disk.IsScratch(p.Real, g.Project, g.Home)
}

// keys returns the key of everything that p touches, under each of p's names.
// Its real path's is the first.
func (p *path) keys() []value.Value {
	keys := make([]value.Value, 0, 1+len(p.below))
	add := func(path string) {
		keys = append(keys, value.String(disk.Key(path, p.Folds)))
		for _, relative := range p.below {
			keys = append(keys, value.String(disk.Key(filepath.Join(path, relative), p.Folds)))
		}
	}
	add(p.Real)
	if p.Entry != p.Real {
		add(p.Entry)
	}
	if p.Path != p.Real && p.Path != p.Entry {
		add(p.Path)
	}
	return keys
}

// cwdKey is undefined for the root of the file system, which is where desktop
// clients start their servers for want of a better place.
func (g *gathering) cwdKey() value.Value {
	if !g.CwdKey || len(g.paths) == 0 {
		return value.Value{}
	}
	cwd := g.resolve(g.paths[0].arg, g.Project)
	if cwd.err != nil || filepath.Dir(cwd.Real) == cwd.Real {
		return value.Value{}
	}
	return value.String(disk.Key(cwd.Real, cwd.Folds))
}
