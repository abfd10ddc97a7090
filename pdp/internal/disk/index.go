package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	// minIndexed is the entries that a walk must read before an index pays.
	minIndexed = 2000
	maxIndexes = 32
)

// An Index lists the folders below a root, and the few files that matter to its user. It keeps each list
// on the disk for the next process, and uses it only while the folder's own inode shows no change. So a walk
// costs one stat for each folder, and misses nothing that is new.
type Index struct {
	// Entries counts those that had to be read.
	Entries int

	root, file string
	sum        string // of the file, as it was loaded
	matters    func(name string) bool
	stamps     *stamper // nil if nothing is kept
	unlock     func()
	// old and seen hold, for a folder, its stamp and then each of its items, with slashes between.
	old, seen map[string]string
}

// An Item is a folder, or a file that matters.
type Item struct {
	Name           string
	IsDir, Matters bool
}

// OpenIndex takes a real path. The purpose must differ wherever matters does. The caller must close the index.
func (d *Disk) OpenIndex(root, purpose string, matters func(name string) bool) *Index {
	x := &Index{root: root, matters: matters, seen: map[string]string{}}
	if d == nil || d.Indexes == "" {
		return x
	}
	if x.stamps = newStamper(root); x.stamps != nil {
		sum := sha256.Sum256([]byte("1\x00" + root + "\x00" + purpose))
		x.file = filepath.Join(d.Indexes, hex.EncodeToString(sum[:16]))
		x.load()
	}
	return x
}

// List returns the items in a folder, sorted. With all, every entry matters.
func (x *Index) List(relative string, all bool) ([]Item, error) {
	x.awaitOthers()
	stamp := ""
	if x.stamps != nil && !all {
		stamp = x.stamps.of(relative) // before the folder is read, so that a change in between shows later
	}
	if record := x.old[relative]; stamp != "" && strings.HasPrefix(record, stamp+"/") {
		x.seen[relative] = record
		return decodeItems(record[len(stamp)+1:]), nil
	}
	items, err := x.read(relative, all)
	if err == nil && stamp != "" {
		x.seen[relative] = stamp + "/" + encodeItems(items)
	}
	return items, err
}

// awaitOthers lets one process make a large index that many need at once.
func (x *Index) awaitOthers() {
	if x.file == "" || x.unlock != nil || x.Entries < minIndexed {
		return
	}
	_ = os.Mkdir(filepath.Dir(x.file), 0o700) // if it is not there, nothing is saved
	x.unlock = lockFolder(filepath.Dir(x.file))
	if x.load() { // another has made it, so the next need not wait for this one
		x.unlock()
		x.unlock = func() {}
	}
}

func (x *Index) read(relative string, all bool) (items []Item, err error) {
	entries, err := readEntries(filepath.Join(x.root, relative), -1)
	x.Entries += len(entries)
	for _, entry := range entries {
		if item := (Item{entry.Name(), entry.IsDir(), all || x.matters(entry.Name())}); item.IsDir || item.Matters {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Name, b.Name) })
	return items, err
}

// The letter before an item's name.
const plainFolder, folderThatMatters, fileThatMatters = 'd', 'D', 'F'

func encodeItems(items []Item) string {
	var text []byte
	for _, item := range items {
		switch {
		case !item.IsDir:
			text = append(text, fileThatMatters)
		case item.Matters:
			text = append(text, folderThatMatters)
		default:
			text = append(text, plainFolder)
		}
		text = append(append(text, item.Name...), '/')
	}
	return string(text)
}

func decodeItems(text string) (items []Item) {
	for item := range strings.SplitSeq(text, "/") {
		if item != "" {
			items = append(items, Item{item[1:], item[0] != fileThatMatters, item[0] != plainFolder})
		}
	}
	return items
}

func checksum(text []byte) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE(text)), 16) }

// load reports whether the file has changed since the last time. It ignores one that is absent or damaged.
func (x *Index) load() (isNew bool) {
	text, _ := os.ReadFile(x.file)
	sum, rest, _ := strings.Cut(string(text), "\x00")
	if rest == "" || sum == x.sum || sum != checksum(text[len(sum)+1:]) {
		return false
	}
	x.sum = sum
	x.old = make(map[string]string, strings.Count(rest, "\x00")/2)
	for rest != "" {
		var folder string
		folder, rest, _ = strings.Cut(rest, "\x00")
		x.old[folder], rest, _ = strings.Cut(rest, "\x00")
	}
	return true
}

// Close keeps what has been learnt, if that is much. An index only saves time, so a failure is not reported.
func (x *Index) Close() {
	if x.stamps != nil {
		x.stamps.close()
	}
	if x.unlock == nil {
		return
	}
	defer x.unlock()
	if !maps.Equal(x.old, x.seen) && x.save() == nil {
		prune(filepath.Dir(x.file))
	}
}

func (x *Index) save() error {
	var text []byte
	for folder, record := range x.seen {
		text = append(append(append(append(text, folder...), 0), record...), 0)
	}
	f, err := os.CreateTemp(filepath.Dir(x.file), "new-")
	if err != nil {
		return err
	}
	_, err = f.WriteString(checksum(text) + "\x00" + string(text))
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), x.file)
}

// prune removes the oldest indexes.
func prune(folder string) {
	entries, _ := os.ReadDir(folder) // the next one will try again
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range files[min(len(files), maxIndexes):] {
		_ = os.Remove(filepath.Join(folder, info.Name())) // the same
	}
}
