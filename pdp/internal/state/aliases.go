package state

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/pdp/internal/database"
)

// Aliases are sources whose paths lead to the same folder or file now. They share their rollbacks. Each keeps
// its own revisions, since a link that is swapped to publish is one policy in one place after another.

// RealPath returns where a source leads on this machine, or "".
func RealPath(source string) string {
	if !filepath.IsAbs(source) {
		return ""
	}
	path, _ := filepath.EvalSymlinks(source) // it may be on another machine
	return path
}

func (s *SourceState) realPath() string {
	return cmp.Or(RealPath(s.Source), s.Loader.RealPath, s.Source)
}

// sourceStates returns those that meet a condition.
func sourceStates(ctx context.Context, conn database.Conn, where string, args ...any) ([]*SourceState, error) {
	return database.Collect(ctx, conn, func(row database.Row, into **SourceState) error {
		one := new(SourceState)
		var private, loader string
		if err := row.Scan(&one.Source, &one.Revision, &one.Digest, &one.Signed, &private, &loader, &one.Rollback, &one.unseen); err != nil {
			return err
		}
		*into, one.Private = one, lines(private)
		return json.Unmarshal([]byte(loader), &one.Loader)
	}, "SELECT source, head, digest, signed, private, loader, rollback, unseen FROM sources WHERE "+where, args...)
}

// aliasesOf returns a source's state, and those of its aliases: all, or only the ones that are rolled back.
func aliasesOf(ctx context.Context, conn database.Conn, source string, all bool) (own *SourceState, aliases []*SourceState, err error) {
	found, err := sourceStates(ctx, conn, "source = $1 OR rollback != '' OR $2 ORDER BY source", source, all)
	at := slices.IndexFunc(found, func(s *SourceState) bool { return s.Source == source })
	if at < 0 {
		return nil, nil, err
	}
	own = found[at]
	return own, slices.DeleteFunc(found, func(s *SourceState) bool { return s == own || s.realPath() != own.realPath() }), nil
}

// JoinRollback gives a source with no rollback one that a alias has for the same files. The
// alias may have got it before this source was first loaded, or led there.
func (s *Store) JoinRollback(ctx context.Context, source string) error {
	if alias, err := rollbackToJoin(ctx, s.db.Reader, source); alias == nil {
		return err
	}
	return s.write(ctx, false, func(c *change) error {
		alias, err := rollbackToJoin(ctx, c.Conn, source)
		if alias == nil {
			return err
		}
		return cmp.Or(c.copyRevision(alias.Source, source, alias.Rollback), c.rollBack(source, alias.Rollback, alias.unseen))
	})
}

// rollbackToJoin returns the state of the alias that has it, or nil.
func rollbackToJoin(ctx context.Context, conn database.Conn, source string) (*SourceState, error) {
	own, aliases, err := aliasesOf(ctx, conn, source, false)
	for _, alias := range aliases {
		if own.Rollback == "" && alias.Rollback != own.Revision && alias.Covers(own.Digest) {
			return alias, nil
		}
	}
	return nil, err
}

// rollBackTwins does for them what has been done for a source.
func (c *change) rollBackTwins(source, revision, held string) error {
	_, aliases, err := aliasesOf(c.ctx, c.Conn, source, true)
	for _, alias := range aliases {
		err = cmp.Or(err, c.copyRevision(source, alias.Source, revision), c.rollBack(alias.Source, revision, held))
	}
	return err
}

// endTwinRollbacks ends those that a new head outlives. Such a alias is left with no
// digest, so that its processes do not go back to their old files before they load the new.
func (c *change) endTwinRollbacks(h Head) error {
	own, aliases, err := aliasesOf(c.ctx, c.Conn, h.Source, false)
	for _, alias := range aliases {
		isShared := alias.Rollback == own.Rollback && alias.unseen == own.unseen
		if !alias.Covers(h.Digest) || isShared && !own.Covers(h.Digest) {
			err = cmp.Or(err, c.exec("UPDATE sources SET rollback = '', digest = '', unseen = '' WHERE source = $1", alias.Source))
		}
	}
	return err
}

func (c *change) copyRevision(from, to, revision string) error {
	return c.exec(`INSERT INTO revisions SELECT (SELECT max(number) + 1 FROM revisions), $2, id, seen, files FROM revisions
		WHERE source = $1 AND id = $3 AND NOT EXISTS (SELECT 1 FROM revisions WHERE source = $2 AND id = $3) LIMIT 1`, from, to, revision)
}
