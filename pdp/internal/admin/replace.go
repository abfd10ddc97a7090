package admin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/source"
)

const (
	// staging is a folder beside the policy's files, which the loader ignores. Whoever has
	// made it has the turn to publish.
	staging = ".interlock-publish"
	// abandonedAfter is when such a folder counts as left by a crash.
	abandonedAfter = time.Minute
)

// unwritable says why files cannot be replaced, or is empty.
func unwritable(files *source.Files) string {
	if sealed := files.Sealed(); sealed != "" {
		return sealed
	}
	for _, name := range files.Paths() {
		switch info, err := os.Lstat(name); {
		case err != nil:
			return err.Error()
		case !info.Mode().IsRegular():
			return name + " is a link"
		case info.Mode()&0o222 == 0 || !mayWrite(name):
			return name + " is read-only"
		}
	}
	if !mayWrite(files.Folder()) {
		return files.Folder() + " is read-only"
	}
	return ""
}

// replace makes all of the edits in a folder, or none. Each new file is whole and on the disk
// before the first is renamed into place. Before must hold just before that, and after once
// all are. Nothing outside the folder is written, whatever links it has.
func replace(folder string, edits map[string]*string, before, after func() error) (err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(staging); err == nil && time.Since(info.ModTime()) > abandonedAfter {
		_ = root.RemoveAll(staging) // if it stays, the next step says so
	}
	if err := root.Mkdir(staging, 0o700); errors.Is(err, fs.ErrExist) {
		return status.Error(codes.Aborted, "another draft is being published: try again in a minute")
	} else if err != nil {
		return err
	}
	defer func() { _ = root.RemoveAll(staging) }() // what stays is ignored, and later removed

	var swaps []swap
	removed := firstRemoved(root, edits)
	for i, name := range slices.Sorted(maps.Keys(edits)) {
		s, err := stage(root, name, edits[name], fmt.Sprint(staging, "/", i), removed)
		if err != nil {
			return err
		}
		swaps = append(swaps, s)
	}
	if err := before(); err != nil {
		return err
	}
	done := 0
	for ; done < len(swaps); done++ {
		if err = swaps[done].put(root, swaps[done].next); err != nil {
			break
		}
	}
	if err == nil {
		err = after()
	}
	if err != nil {
		for _, s := range swaps[:done] {
			if errBack := s.put(root, s.old); errBack != nil {
				err = errors.Join(err, errBack)
			}
		}
	}
	return err
}

// A swap is one file of the policy, and its two staged versions. One that is empty stands for no file.
type swap struct{ name, old, next string }

func (s swap) put(root *os.Root, version string) error {
	if version == "" {
		return root.Remove(s.name)
	}
	if err := root.MkdirAll(path.Dir(s.name), 0o755); err != nil {
		return err
	}
	return root.Rename(version, s.name)
}

// firstRemoved returns a file that the edits remove, or nil. A new one may be that under another name.
func firstRemoved(root *os.Root, edits map[string]*string) fs.FileInfo {
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		if info, err := root.Lstat(name); err == nil && edits[name] == nil {
			return info
		}
	}
	return nil
}

func stage(root *os.Root, name string, text *string, prefix string, removed fs.FileInfo) (s swap, err error) {
	s.name = name
	like, err := root.Lstat(name)
	if err == nil {
		s.old = prefix + ".old"
		content, errRead := root.ReadFile(name)
		err = cmp.Or(errRead, write(root, s.old, content, like))
	} else if errors.Is(err, fs.ErrNotExist) {
		like, err = removed, nil
	}
	if err == nil && text != nil {
		s.next = prefix + ".new"
		err = write(root, s.next, []byte(*text), like)
	}
	return s, err
}

// write gives a new file the mode of another, if there is one, and its owner if it may.
func write(root *os.Root, name string, content []byte, like fs.FileInfo) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if _, err = f.Write(content); err == nil && like != nil {
		keepOwner(f, like)
		err = f.Chmod(like.Mode().Perm())
	}
	return errors.Join(err, f.Sync(), f.Close())
}
