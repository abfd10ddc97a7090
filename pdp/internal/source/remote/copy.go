package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// A lastGood is the path of a bundle's copy, without an extension. Processes share it.
// Beside the archive is a note with its ETag, whose time is when a start last asked the server.
type lastGood string

func lastGoodIn(state, address string) lastGood {
	return lastGood(filepath.Join(state, "bundles", fmt.Sprintf("%.12x", sha256.Sum256([]byte(address)))))
}

func (c lastGood) archive() string { return string(c) + ".tar.gz" }
func (c lastGood) note() string    { return string(c) + ".etag" }

// The note starts with a hash, since another process may replace the archive in between.
func notePrefix(packed []byte) string { return fmt.Sprintf("%x ", sha256.Sum256(packed)) }

func (c lastGood) read() (packed []byte, etag string, err error) {
	if packed, err = archive.ReadFile(c.archive()); err != nil {
		return nil, "", err
	}
	note, _ := os.ReadFile(c.note()) // without it, the archive is downloaded again
	if etag, fits := strings.CutPrefix(string(note), notePrefix(packed)); fits {
		return packed, etag, nil
	}
	return packed, "", nil
}

func (c lastGood) write(packed []byte, etag string) error {
	if err := os.MkdirAll(filepath.Dir(string(c)), 0o700); err != nil {
		return err
	}
	return errors.Join(archive.Save(c.archive(), packed, 0o600), archive.Save(c.note(), []byte(notePrefix(packed)+etag), 0o600))
}

func (c lastGood) askedWithin(d time.Duration) bool {
	info, err := os.Stat(c.note())
	return err == nil && time.Since(info.ModTime()).Abs() < d
}

// recordRequest comes before the request, so that only one process waits for a dead server.
func (c lastGood) recordRequest() {
	if err := os.Chtimes(c.note(), time.Time{}, time.Now()); errors.Is(err, os.ErrNotExist) {
		_ = os.WriteFile(c.note(), nil, 0o600) // at worst, the next process asks too
	}
}
