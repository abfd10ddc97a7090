package reload

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/source"
)

// maxLooks is how often [Whole] reads files that keep changing, or stay open.
const maxLooks = 8

// Whole returns what the source of some files holds, once that passes the tests of a reload for
// being completely written. Before is the last that loaded from there, or nil. With none, there
// is no change to see through, and files that are closed count at once.
func Whole(ctx context.Context, before, files *source.Files) (*source.Files, error) {
	needed := steadyLooks
	if before == nil || files.Packed() != nil { // an archive has a checksum
		needed = 1
	}
	var err error
	var seen string
	for looks, steady := 1, 0; files.CanReread(); looks++ {
		if err == nil {
			err = checkClosed(files)
		}
		if now := fingerprint(files, err); now != seen {
			seen, steady = now, 0
		}
		steady++
		if err == nil && steady >= needed {
			break
		}
		if looks == maxLooks && err == nil {
			err = fmt.Errorf("%s keeps changing", files.Source())
		}
		if looks == maxLooks || err != nil && before != nil && steady >= needed {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollTime):
		}
		var next *source.Files
		if next, err = files.Reread(); err == nil {
			files = next
		}
	}
	return files, cmp.Or(checkSettings(before, files), checkRemoved(before, files))
}

// removalTime is how long a file must be gone before the policy goes on without it.
const removalTime = 10 * time.Second

// checkRemoved refuses files that have only just lost one, which may be on its way back. It goes
// by when the folder last changed, since a hook has no earlier look to go by.
func checkRemoved(before, files *source.Files) error {
	if before == nil {
		return nil
	}
	for _, path := range before.Paths() {
		if !slices.Contains(files.Paths(), path) && sinceChange(filepath.Dir(path)).Abs() < removalTime {
			return fmt.Errorf("%s has just been removed: that counts once its folder has not changed for %v, or on SIGHUP", path, removalTime)
		}
	}
	return nil
}

// sinceChange goes by the nearest folder that is still there.
func sinceChange(folder string) time.Duration {
	info, err := os.Stat(folder)
	switch {
	case err == nil:
		return time.Since(info.ModTime())
	case folder == filepath.Dir(folder):
		return 0
	default:
		return sinceChange(filepath.Dir(folder))
	}
}

func checkClosed(files *source.Files) error {
	if i := slices.IndexFunc(files.Paths(), isBeingWritten); i >= 0 {
		return fmt.Errorf("%s is still open for writing", files.Paths()[i])
	}
	return nil
}

func checkSettings(before, files *source.Files) error {
	if before != nil && before.HasSettings() && !files.HasSettings() {
		return fmt.Errorf("%s: its settings are gone or empty; if that is meant, keep one, such as `default: deny`", files.Source())
	}
	return nil
}

// fingerprint is the same for as long as there is nothing new to load. Where the files
// really are counts, since that is what the policy protects. So does a bundle's
// signature, since its time bars older ones.
func fingerprint(files *source.Files, err error) string {
	if err != nil {
		return err.Error()
	}
	parts := []string{files.Digest()}
	for _, path := range files.Paths() {
		target, _ := filepath.EvalSymlinks(path) // one that has just gone shows at the next look
		parts = append(parts, target)
	}
	if files.IsServedSigned() {
		packed := files.Packed()
		const gzipTrailer = 8 // a checksum and a length
		parts = append(parts, string(packed[max(0, len(packed)-gzipTrailer):]))
	}
	return fmt.Sprint(parts)
}
