package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// FoldedPrefix begins the key of a path on a disk that ignores case.
const FoldedPrefix = "fold:"

// Key returns the form in which paths are compared: in NFC, with forward
// slashes and a final one, so that a prefix is always whole components. A list
// holds the keys of its entries for both kinds of disk.
func Key(path string, folds bool) string {
	key := Normal(filepath.ToSlash(path), folds)
	if folds {
		key = FoldedPrefix + key
	}
	if strings.HasSuffix(key, "/") {
		return key
	}
	return key + "/"
}

// Normal returns text in the Unicode form and letter case of a key.
func Normal(text string, folds bool) string {
	switch ascii := isASCII(text); {
	case ascii && folds:
		return strings.ToLower(text)
	case ascii:
		return text
	case folds:
		return norm.NFC.String(cases.Fold().String(norm.NFD.String(text)))
	default:
		return norm.NFC.String(text)
	}
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// folds reports whether the disk that holds a folder ignores case. It asks each
// device once.
func (d *Disk) folds(folder string, info fs.FileInfo) bool {
	usual := runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	if folder == "" {
		return usual
	}
	on := device(info)
	if known, ok := d.folding.Load(on); ok {
		return known.(bool)
	}
	for {
		if folds, sure := d.probe(folder); sure {
			d.folding.Store(on, folds)
			return folds
		}
		parent := filepath.Dir(folder)
		if info, err := d.lstat(parent); err != nil || parent == folder || device(info) != on {
			return usual
		}
		folder = parent
	}
}

// probe looks a few of a folder's entries up in the other letter case.
func (d *Disk) probe(folder string) (folds, sure bool) {
	names, _ := readNames(folder, 16) // an unreadable folder tells nothing
	for _, name := range names {
		other := strings.ToUpper(name)
		if other == name {
			other = strings.ToLower(name)
		}
		if other == name || !isASCII(name) {
			continue
		}
		_, errOther := d.lstat(child(folder, other))
		if _, err := d.lstat(child(folder, name)); err != nil {
			continue // it has just been removed
		}
		if errOther != nil || slices.Contains(names, other) {
			return false, true
		}
		folds, sure = true, true
	}
	return folds, sure
}

func readNames(folder string, most int) ([]string, error) {
	f, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(most)
}
