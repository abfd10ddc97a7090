package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// tempFolders holds the real paths of the temporary folders.
var tempFolders = sync.OnceValue(func() (folders []string) {
	for _, folder := range []string{os.TempDir(), "/tmp"} {
		if target, err := filepath.EvalSymlinks(folder); err == nil && filepath.IsAbs(target) && filepath.Dir(target) != target {
			folders = append(folders, target)
		}
	}
	return slices.Compact(folders)
})

// IsScratch reports whether a real path is a scratch file or folder. The temporary folder is shared, so
// that leaves out what is another user's, private, no plain file, or in a repository. It also leaves out
// all that could belong with the given folders, which are a project and a home, if those are there too.
func (v View) IsScratch(path string, own ...string) bool {
	return Look(v, "scratch", path, func() (bool, int) {
		folders := make([]string, len(own))
		for i, folder := range own {
			if folders[i], _ = filepath.EvalSymlinks(folder); folders[i] == "" { // it does not exist yet
				folders[i] = folder
			}
		}
		return slices.ContainsFunc(tempFolders(), func(temp string) bool { return isScratch(path, temp, folders) }), 0
	})
}

// namesBelow returns nil unless a path is below a folder.
func namesBelow(folder, path string) []string {
	if rest, ok := strings.CutPrefix(path, folder+separator); ok {
		return strings.Split(rest, separator)
	}
	return nil
}

func isScratch(path, temp string, own []string) bool {
	names := namesBelow(temp, path)
	if names == nil || slices.Contains(own, temp) {
		return false
	}
	top, err := os.Lstat(filepath.Join(temp, names[0]))
	for _, folder := range own {
		theirs := namesBelow(temp, folder)
		if theirs != nil && (strings.EqualFold(theirs[0], names[0]) || err == nil && top.IsDir() || len(theirs) == 1 && len(names) > 1) {
			return false
		}
	}
	at := temp
	for _, name := range names {
		at = filepath.Join(at, name)
		info, err := os.Lstat(at)
		if err != nil {
			return os.IsNotExist(err)
		}
		if !isOrdinary(info) || info.IsDir() && isRepository(at) {
			return false
		}
	}
	return true
}

// isOrdinary is false for what a program has made private, as it does with its keys and sockets.
func isOrdinary(info fs.FileInfo) bool {
	const readableByOthers = 0o044
	return (info.IsDir() || info.Mode().IsRegular()) && info.Mode()&readableByOthers != 0 && isOwn(info)
}

func isRepository(folder string) bool {
	return slices.ContainsFunc([]string{".git", ".hg", ".jj", ".svn"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}
