package shell

import (
	"bytes"
	"encoding/binary"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
)

// tracked lists the files in Git's index that are below some roots, and end in a suffix.
// If the index cannot be read, it lists those of otherwise.
func (w *walk) tracked(folder string, roots []string, suffix string, otherwise *fileList) *fileList {
	return &fileList{names: func() []string {
		folder := w.realFolder(folder)
		top := w.above(folder, ".git")
		prefix, err := filepath.Rel(top, folder)
		if top == "" || err != nil || slices.ContainsFunc(roots, func(root string) bool { return !filepath.IsLocal(root) }) {
			return otherwise.names()
		}
		found := disk.Look(w.Disk, "tracked "+suffix+" "+strings.Join(roots, " "), folder, func() ([]string, int) {
			found := trackedBelow(indexedNames(filepath.Join(top, ".git")), filepath.ToSlash(prefix), roots, suffix)
			return found, len(strings.Join(found, "   "))
		})
		if found == nil {
			return otherwise.names()
		}
		return found
	}}
}

// trackedBelow returns nil only for nil. The names are relative to the prefix.
func trackedBelow(all []string, prefix string, roots []string, suffix string) []string {
	if all == nil {
		return nil
	}
	found := []string{}
	for _, name := range all {
		relative, isBelow := strings.CutPrefix(name, prefix+"/")
		isBelowRoot := func(root string) bool {
			return path.Clean(root) == "." || strings.HasPrefix(relative+"/", path.Clean(root)+"/")
		}
		if (isBelow || prefix == ".") && strings.HasSuffix(name, suffix) && slices.ContainsFunc(roots, isBelowRoot) && len(found) <= maxSupplied {
			found = append(found, relative)
		}
	}
	return found
}

// indexedNames reads an index of version 2 or 3 with SHA-1 hashes, as gitformat-index(5) describes
// it. It returns nil for any other, and for one that is split or sparse.
func indexedNames(gitFolder string) []string {
	const (
		maxSize, header, hash = 64 << 20, 12, 20
		flagsAt               = 40 + hash
		extended, lengthBits  = 0x4000, 0x0fff
	)
	file := filepath.Join(gitFolder, "index")
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil || len(data) < header+hash || !slices.Contains([]string{"DIRC\x00\x00\x00\x02", "DIRC\x00\x00\x00\x03"}, string(data[:8])) {
		return nil
	}
	all, rest := []string{}, data[header:]
	for range binary.BigEndian.Uint32(data[8:]) {
		if len(rest) < flagsAt+2 {
			return nil
		}
		flags, start := binary.BigEndian.Uint16(rest[flagsAt:]), flagsAt+2
		if flags&extended != 0 {
			start += 2
		}
		length := int(flags & lengthBits)
		next := (start + length + 8) &^ 7
		if length == 0 || next > len(rest) || bytes.IndexByte(rest[start:], 0) != length {
			return nil
		}
		all, rest = append(all, string(rest[start:start+length])), rest[next:]
	}
	for len(rest) >= 8+hash {
		size := int64(binary.BigEndian.Uint32(rest[4:]))
		if isOptional := 'A' <= rest[0] && rest[0] <= 'Z'; !isOptional || size > int64(len(rest)-8) {
			return nil
		}
		rest = rest[8+size:]
	}
	return all
}
