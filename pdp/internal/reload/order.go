package reload

import (
	"context"
	"fmt"
	"time"

	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
)

// maxLead is how far ahead a signer's clock may be. A bundle from further on would bar all that follow it.
const maxLead = 24 * time.Hour

// An order keeps a bundle server from putting an older signed bundle back. Signatures say when
// they were made. Among those that say the same, or nothing, a bundle that has been replaced is older.
//
// It remembers what this process has loaded, and the state what all have.
type order struct {
	latest int64
	loaded map[string]bool // the digests that were signed then
}

// check returns the time in the files' signature, in nanoseconds, or 0. Head is the digest
// of the last files that this process has loaded.
func (o *order) check(ctx context.Context, store *state.Store, head string, files *source.Files) (signed int64, err error) {
	if !files.IsServedSigned() {
		return 0, nil
	}
	at, err := files.SigningTime()
	if err != nil {
		return 0, err
	}
	if time.Until(at) > maxLead {
		return 0, fmt.Errorf("%s: it was signed in the future, at %s: check the clocks", files.Source(), at.UTC().Format(time.RFC3339))
	}
	if !at.IsZero() {
		signed = at.UnixNano()
	}
	digest := files.Digest()
	isOlder := digest != head && (signed < o.latest || signed == o.latest && o.loaded[digest])
	if !isOlder && store != nil {
		if isOlder, err = isOlderThanKept(ctx, store, files, signed); err != nil {
			return 0, err
		}
	}
	if isOlder {
		return 0, fmt.Errorf("%s: it was signed before the bundle in force: to go back to it, sign it again, or use `interlock revisions rollback`", files.Source())
	}
	return signed, nil
}

func (o *order) note(files *source.Files, signed int64) {
	if !files.IsServedSigned() || signed < o.latest {
		return
	}
	if signed > o.latest || o.loaded == nil {
		o.latest, o.loaded = signed, map[string]bool{}
	}
	o.loaded[files.Digest()] = true
}

func isOlderThanKept(ctx context.Context, store *state.Store, files *source.Files, signed int64) (bool, error) {
	stored, err := store.SourceState(ctx, files.Source())
	if stored == nil || stored.Digest == files.Digest() {
		return false, err
	}
	if signed != stored.Signed {
		return signed < stored.Signed, nil
	}
	revisions, err := store.Revisions(ctx, files.Source(), "")
	for _, r := range revisions {
		kept, err := restore(ctx, store, files, r.Id)
		if err != nil || kept.Signer() != "" && kept.Digest() == files.Digest() {
			return err == nil, err
		}
	}
	return false, err
}
