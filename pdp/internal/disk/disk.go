// Package disk finds out where a path really leads.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

const (
	maxPath  = 4096 // bytes, as on Linux
	maxLinks = 40   // in one path, as on Linux
)

const separator = string(filepath.Separator)

// A Disk is the file system of this process. It is safe for concurrent use.
type Disk struct {
	// Cwd is what relative paths start from, and Home what ~ stands for. Either is empty if it is not known.
	Cwd, Home string
	// Indexes is a folder that no tool can reach, for the files of each [Index]. It is empty if none are kept.
	Indexes string

	lstat   func(string) (fs.FileInfo, error)
	direct  func(string) (isDirect, exists bool) // nil to look at every name
	folding sync.Map                             // a device's number, to whether it ignores case
}

// New returns the file system of this process.
func New() *Disk {
	cwd, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	return At(cwd, home)
}

// At is New with other working and home folders.
func At(cwd, home string) *Disk { return &Disk{Cwd: cwd, Home: home, lstat: os.Lstat, direct: direct} }

// Absolute expands a leading ~, joins a relative path to cwd, and removes . and
// .. as text. If home is empty, a leading ~ is an error.
func Absolute(path, cwd, home string) (string, error) {
	switch {
	case len(path) > maxPath:
		return "", fmt.Errorf("it is longer than %d bytes", maxPath)
	case strings.IndexByte(path, 0) >= 0:
		return "", errors.New("it holds a NUL byte")
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case len(path) >= 2 && path[1] == ':' && isLetter(path[0]) && (len(path) == 2 || path[2] == '\\' || path[2] == '/'):
		return "", errors.New("it names a Windows drive")
	case path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "~"+separator):
		if home == "" {
			return "", errors.New("the home folder is not known")
		}
		return filepath.Join(home, path[1:]), nil
	default:
		return filepath.Join(cwd, path), nil
	}
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// A Place is where a path leads.
type Place struct {
	// Path is the path with its links unresolved, and with each name in the
	// Unicode form that the disk has it in.
	Path string
	// Entry is the last name in its real folder. It differs from Real if that
	// name is a link.
	Entry string
	// Real has every link followed, a dangling one too.
	Real string

	Exists, IsDir bool
	// Folds says that the disk ignores case there.
	Folds bool
}

// Resolve follows a clean, absolute path. What does not exist yet resolves to
// where it would be created.
func (d *Disk) Resolve(path string) (Place, error) {
	volume := filepath.VolumeName(path)
	w := walker{disk: d, at: volume + separator}
	place := Place{Path: path, Entry: w.at}
	for rest := strings.TrimPrefix(path[max(len(volume), w.skip(path)):], separator); rest != ""; {
		name, after, _ := strings.Cut(rest, separator)
		folder := w.at
		stored, err := w.enter(name, true)
		if err != nil {
			return Place{}, err
		}
		if stored != name {
			place.Path = place.Path[:len(place.Path)-len(rest)] + stored + rest[len(name):]
		}
		if rest = after; rest == "" {
			place.Entry = w.at
			if w.links > 0 {
				place.Entry = child(folder, stored)
			}
		}
	}
	place.Real, place.Exists = w.at, !w.missing
	place.IsDir = place.Exists && !w.isFile
	place.Folds = d.folds(w.folder, w.folderInfo)
	return place, nil
}

// A walker follows a path name by name, as the kernel does.
type walker struct {
	disk    *Disk
	at      string // holds no link
	missing bool
	isFile  bool
	links   int

	// The last folder that exists. It is empty for the root.
	folder     string
	folderInfo fs.FileInfo
}

// skip moves straight to a path's folder, if that exists and no link is on the
// way. It returns how many bytes of the path it has passed.
func (w *walker) skip(path string) int {
	cut := strings.LastIndex(path, separator)
	if cut <= 0 || w.disk.direct == nil {
		return 0
	}
	isDirect, exists := w.disk.direct(path)
	if !isDirect {
		return 0
	}
	info, err := w.disk.lstat(path[:cut])
	if err != nil || !info.IsDir() {
		return 0
	}
	w.at, w.folder, w.folderInfo = path[:cut], path[:cut], info
	w.missing = !exists && isASCII(path[cut:]) // another name may exist in another form
	return cut
}

// enter moves to a name in the current folder, and returns the name as stored.
func (w *walker) enter(name string, anyForm bool) (string, error) {
	next := child(w.at, name)
	if w.isFile {
		return "", fmt.Errorf("%s is not a folder", w.at)
	}
	if w.missing {
		w.at = next
		return name, nil
	}
	info, err := w.disk.lstat(next)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if anyForm && !isASCII(name) {
			if stored, err := otherForm(w.at, name); err != nil {
				return "", err
			} else if stored != "" {
				return w.enter(stored, false)
			}
		}
		w.missing = true
	case err != nil:
		return "", err
	case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a Windows junction is irregular
		return name, w.follow(next)
	case info.IsDir():
		w.folder, w.folderInfo = next, info
	default:
		w.isFile = true
	}
	w.at = next
	return name, nil
}

func (w *walker) follow(link string) error {
	w.links++
	if w.links > maxLinks {
		return errors.New("too many links")
	}
	if strings.HasPrefix(link, "/proc/") {
		return fmt.Errorf("%s leads somewhere else for each process", link)
	}
	target, err := os.Readlink(link)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		volume := filepath.VolumeName(target)
		w.at, w.folder, target = volume+separator, "", target[len(volume):]
	}
	for name := range strings.SplitSeq(target, separator) {
		switch {
		case name == "" || name == ".":
		case name != "..":
			if _, err := w.enter(name, false); err != nil {
				return err
			}
		case w.missing || w.isFile:
			return fmt.Errorf("the link %s passes through %s, which is not a folder", link, w.at)
		default:
			w.at = filepath.Dir(w.at)
			w.folder = w.at
			if w.folderInfo, err = w.disk.lstat(w.at); err != nil {
				return err
			}
		}
	}
	return nil
}

// otherForm returns the entry of a folder that is name in another Unicode form,
// if there is one. Some servers would use it, so the guard must too.
func otherForm(folder, name string) (string, error) {
	names, err := readNames(folder, -1)
	if err != nil {
		return "", err
	}
	found, want := "", norm.NFC.String(name)
	for _, stored := range names {
		if norm.NFC.String(stored) != want {
			continue
		}
		if found != "" {
			return "", fmt.Errorf("%s has two entries that read as %s", folder, name)
		}
		found = stored
	}
	return found, nil
}

func child(folder, name string) string {
	if strings.HasSuffix(folder, separator) {
		return folder + name
	}
	return folder + separator + name
}
