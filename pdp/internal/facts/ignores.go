package facts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/shell"
)

// unignores reports whether a line with ! in an ignore file may match one of the hits
// below a folder. A search by ugrep then enters it, whatever its options say.
func (g *gathering) unignores(p *path, hits []hit) bool {
	if g.tool.Remote {
		return false
	}
	known := map[string][]string{}
	for _, h := range hits {
		for folder := filepath.FromSlash(h.Relative); folder != "."; {
			folder = filepath.Dir(folder)
			if _, ok := known[folder]; !ok {
				known[folder] = negations(g.Disk, filepath.Join(p.Real, folder, shell.IgnoreFile))
			}
			if slices.ContainsFunc(known[folder], h.mayMatch) {
				return true
			}
		}
	}
	return false
}

// mayMatch goes by the last name of an ignore file's glob.
func (h hit) mayMatch(glob string) bool {
	glob, onlyFolders := strings.CutSuffix(glob, "/")
	last := glob[strings.LastIndexByte(glob, '/')+1:]
	return (h.IsFolder || !onlyFolders) && (obscure.MatchString(last) || matchesName(last, h.Relative))
}

// negations returns the globs after a ! in an ignore file. One that is too large or
// is no plain file may hold any.
func negations(view disk.View, file string) []string {
	const maxSize = 1 << 20
	return disk.Look(view, "negations", file, func() (globs []string, size int) {
		info, err := os.Stat(file)
		if err != nil {
			return nil, 0
		}
		if !info.Mode().IsRegular() || info.Size() > maxSize {
			return []string{"*"}, 1
		}
		text, _ := os.ReadFile(file) // a search cannot read it either
		for line := range strings.Lines(bom.Trim(string(text))) {
			if glob, ok := strings.CutPrefix(strings.TrimSpace(line), "!"); ok {
				globs, size = append(globs, glob), size+len(line)
			}
		}
		return globs, size
	})
}
