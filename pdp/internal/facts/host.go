package facts

import (
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/value"
)

// hostKeys returns the keys of those of the host's folders that a path of the call names. Most calls
// name none, and so cost no look at the disk. A folder that is a link does not count, since an agent may have made that.
func (g *gathering) hostKeys() value.Value {
	var keys []value.Value
	for _, dir := range g.HostDirs {
		dir = filepath.Clean(dir)
		at := slices.IndexFunc(g.paths, func(p path) bool {
			below, err := filepath.Rel(dir, p.Path)
			return err == nil && filepath.IsLocal(below)
		})
		if at < 0 {
			continue
		}
		if found := g.resolve(g.paths[at].arg, dir); found.err == nil && found.Entry == found.Real && filepath.Dir(found.Real) != found.Real {
			keys = append(keys, value.String(disk.Key(found.Real, found.Folds)))
		}
	}
	return listIfAny(keys)
}
