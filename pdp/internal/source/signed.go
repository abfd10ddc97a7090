package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// Signer returns the ID of the key that the files were verified with, or "".
func (s *Files) Signer() string { return s.signer }

// KeyIDs returns those of the keys that may sign the files, or nil if none must.
func (s *Files) KeyIDs() (ids []string) {
	for _, key := range s.keys {
		ids = append(ids, key.ID)
	}
	return ids
}

// IsServedSigned reports whether the files come from a bundle server, and have been verified.
func (s *Files) IsServedSigned() bool { return s.remote != nil && s.signer != "" }

// SigningTime returns the time in the verified signature of an archive. It is zero if there is none.
func (s *Files) SigningTime() (time.Time, error) {
	if s.signer == "" || s.packed == nil {
		return time.Time{}, nil
	}
	members, err := archive.Unpack(s.packed)
	if err != nil {
		return time.Time{}, err
	}
	signature, err := s.keys.Open(members)
	if err != nil {
		return time.Time{}, err
	}
	return signature.Time, nil
}

// verify takes the very bytes that the policy is made of, so that none can change in between.
func (s *Files) verify(members archive.Members) error {
	if s.keys == nil {
		return nil
	}
	if s.isFolder {
		if err := s.readMembers(members, archive.SignatureName, manifestName); err != nil {
			return err
		}
	}
	signature, err := s.keys.Open(members)
	if err == nil && s.isFolder {
		err = s.readOthers(members, signature)
	}
	if err == nil {
		err = signature.Check(members)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	s.signer = signature.Signer
	return nil
}

// readOthers adds the signed files of a folder that are no part of the policy. One that
// should be, but that the walk did not reach, stays missing.
func (s *Files) readOthers(members archive.Members, signature *archive.Signature) error {
	if _, has := members[manifestName]; has != s.isBundle {
		return errors.New("it changed while it was read")
	}
	for _, name := range signature.Names() {
		_, read := members[name]
		if hidden := strings.Contains("/"+name, "/."); !read && (hidden || s.adder(filepath.FromSlash(name)) == nil) {
			if err := s.readMembers(members, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// readMembers skips a file that does not exist.
func (s *Files) readMembers(members archive.Members, names ...string) error {
	for _, name := range names {
		f, err := os.Open(filepath.Join(s.path, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			members[name], err = readBounded(f, f.Name())
			err = errors.Join(err, f.Close())
		}
		if err != nil {
			return err
		}
		s.read = append(s.read, filepath.Join(s.folder, name))
	}
	return nil
}

// Restore is [Decode] for a revision that is to stand in for these files. If they need
// a signature, it loads only if it was kept with one that counts.
func (s *Files) Restore(kept []byte) (*Files, error) {
	restored, err := Decode(kept)
	if err != nil {
		return nil, err
	}
	restored.keys, restored.remote = s.keys, s.remote
	if restored.absolute != s.absolute {
		restored.moveTo(s)
	}
	return restored, nil
}

// moveTo makes files that were read by another path to the same source those of this path.
func (s *Files) moveTo(other *Files) {
	for i, path := range s.read {
		s.read[i] = filepath.Join(other.absolute, strings.TrimPrefix(path, s.absolute))
	}
	s.path, s.absolute, s.folder = other.path, other.absolute, other.folder
}

func (s *Files) checkSigner() error {
	if s.keys != nil && !s.keys.Has(s.signer) {
		return fmt.Errorf("%s: this revision was not verified with the key that is set: choose another with `interlock revisions rollback`", s.path)
	}
	return nil
}
