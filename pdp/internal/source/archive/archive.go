// Package archive reads, writes, signs and verifies the files of an OPA bundle. It knows
// nothing of what they mean.
package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The most bytes in an archive, and in what it unpacks to.
const maxPacked, maxUnpacked = 64 << 20, 128 << 20

// ErrTooLarge means that an archive is past its limit.
var ErrTooLarge = fmt.Errorf("the archive is larger than %d MiB, or than %d MiB unpacked", maxPacked>>20, maxUnpacked>>20)

// Members holds the content of each file by its name, which has no leading slash.
type Members map[string][]byte

// Names returns them in order.
func (m Members) Names() []string { return slices.Sorted(maps.Keys(m)) }

func clean(name string) string { return path.Clean("/" + name)[1:] }

// IsNamed reports whether a path has the name of an archive.
func IsNamed(file string) bool {
	extension := strings.ToLower(filepath.Ext(file))
	return extension == ".gz" || extension == ".tgz"
}

// ReadAll returns an archive's bytes.
func ReadAll(r io.Reader) ([]byte, error) {
	packed, err := io.ReadAll(io.LimitReader(r, maxPacked+1))
	if len(packed) > maxPacked {
		return nil, ErrTooLarge
	}
	return packed, err
}

// ReadFile returns the bytes of the archive at a path.
func ReadFile(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	packed, err := ReadAll(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return packed, nil
}

// Unpack returns the regular files. OPA's loader would bound each, but not their sum.
func Unpack(packed []byte) (Members, error) {
	zipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("it is no .tar.gz archive: %w", err)
	}
	bounded := &io.LimitedReader{R: zipped, N: maxUnpacked}
	members, err := readTar(bounded)
	if err == nil {
		_, err = io.Copy(io.Discard, bounded) // the checksum comes last
	}
	switch {
	case bounded.N == 0 || errors.Is(err, ErrTooLarge):
		return nil, ErrTooLarge
	case err != nil:
		return nil, fmt.Errorf("the archive is broken: %w", err)
	}
	return members, nil
}

func readTar(r io.Reader) (Members, error) {
	members, room := Members{}, int64(maxUnpacked)
	for files := tar.NewReader(r); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		if err != nil {
			return nil, err
		}
		room -= header.Size
		if room < 0 {
			return nil, ErrTooLarge
		}
		name := clean(header.Name)
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if _, twice := members[name]; twice {
			return nil, fmt.Errorf("it holds %q twice", name)
		}
		if members[name], err = io.ReadAll(files); err != nil {
			return nil, err
		}
	}
}

// Pack returns the same bytes for the same members: it records no time and no owner.
func (m Members) Pack() ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	for _, name := range m.Names() {
		if err := files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(m[name]))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(m[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipped.Close())
	return packed.Bytes(), err
}

// Save replaces a file in one step, so that no reader sees a part of it.
func Save(file string, content []byte, mode os.FileMode) error {
	f, err := os.CreateTemp(filepath.Dir(file), ".interlock-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), file)
}
