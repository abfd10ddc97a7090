package shell

import (
	"path"
	"path/filepath"
)

// copies takes the paths that a copy or a move creates in its target. The disk cannot show
// them if the line itself makes the source, or the folder that receives it.
func (w *walk) copies(c *invocation, a arguments) {
	sources, targets := a.operands, values(a.options, c.Into)
	if len(targets) == 0 && len(sources) > 1 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	if w.Remote || len(targets) == 0 || targets[0].text == "" {
		return
	}
	target, earlier := targets[0].text, w.Paths
	isFolder := w.Disk.CanEnter(join(a.folder, target)) || w.madeFolder(join(a.folder, target))
	for _, source := range known(sources) {
		places := []string{target}
		if name := path.Base(source); isFolder && name != "." && name != ".." {
			places = append(places, target+"/"+name)
			w.path(Path{Folder: a.folder, Word: places[1], Use: Write})
		}
		for _, p := range earlier {
			if p.Use != Write && p.Use != Edit || !w.step() {
				continue
			}
			relative, err := filepath.Rel(join(a.folder, source), join(p.Folder, p.Word))
			if err != nil || relative == "." || !filepath.IsLocal(relative) {
				continue
			}
			for _, place := range places {
				w.path(Path{Folder: a.folder, Word: place + "/" + filepath.ToSlash(relative), Use: Write})
			}
		}
	}
}

// madeFolder reports whether an earlier mkdir names a folder, or one below it.
func (w *walk) madeFolder(folder string) bool {
	for _, made := range w.made {
		if relative, err := filepath.Rel(folder, made); err == nil && filepath.IsLocal(relative) {
			return true
		}
	}
	return false
}
