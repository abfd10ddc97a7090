package state

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The most revisions that are kept of one source, and in all, beside those in force.
const maxRevisions, maxAllRevisions = 100, 1000

// A Head is what a source holds now.
type Head struct {
	Source, Revision string
	// Digest is of the files alone, and so outlasts an upgrade.
	Digest string
	// Signer is the ID of the key that verified them, if any. Files holds it too.
	Signer string
	// Private is the files with credentials that were named beside it.
	Private []string
	Files   func() []byte
}

// Keep notes what a source holds. If that is new, it ends a rollback.
func (s *Store) Keep(ctx context.Context, h Head) error {
	var files []byte
	err := s.db.Reader.QueryRow(ctx, `SELECT CASE WHEN $3 THEN files END FROM sources JOIN revisions USING (source)
		WHERE source = $1 AND head = $2 AND id = $2`, h.Source, h.Revision, h.Signer != "").Scan(&files)
	if !errors.Is(err, sql.ErrNoRows) && (err != nil || bytes.Contains(files, []byte(h.Signer))) {
		return err
	}
	const spare = " AND NOT EXISTS (SELECT 1 FROM sources s WHERE s.source = revisions.source AND revisions.id = s.rollback)"
	return s.write(ctx, false, func(c *change) error {
		return cmp.Or(
			c.exec("DELETE FROM revisions WHERE source = $1 AND id = $2", h.Source, h.Revision),
			c.exec("INSERT INTO revisions VALUES ((SELECT coalesce(max(number), 0) + 1 FROM revisions), $1, $2, $3, $4)",
				h.Source, h.Revision, c.now.UnixNano(), h.Files()),
			c.exec("INSERT INTO sources SELECT $1, '', '', '', '' WHERE NOT EXISTS (SELECT 1 FROM sources WHERE source = $1)", h.Source),
			c.exec("UPDATE sources SET head = $2, rollback = CASE WHEN digest = $3 THEN rollback ELSE '' END, digest = $3, private = $4 WHERE source = $1",
				h.Source, h.Revision, h.Digest, strings.Join(h.Private, "\n")),
			c.exec("DELETE FROM revisions WHERE source = $1 AND number NOT IN (SELECT number FROM revisions WHERE source = $1 ORDER BY number DESC LIMIT $2)"+spare,
				h.Source, maxRevisions),
			c.exec("DELETE FROM revisions WHERE number NOT IN (SELECT number FROM revisions ORDER BY number DESC LIMIT $1)"+spare, maxAllRevisions),
			c.exec("DELETE FROM sources WHERE source NOT IN (SELECT source FROM revisions)"),
		)
	})
}

// RolledBack returns the revision that stands in for a source's files, or "". It is nil if
// the source has moved on to other files.
func (s *Store) RolledBack(ctx context.Context, source, digest string) (revision *string, err error) {
	err = s.db.Reader.QueryRow(ctx, "SELECT max(rollback) FROM sources WHERE source = $1 AND digest = $2", source, digest).Scan(&revision)
	return revision, err
}

// PrivateFiles returns those that were named beside any policy.
func (s *Store) PrivateFiles(ctx context.Context) ([]string, error) {
	lists, err := database.Collect(ctx, s.db.Reader, database.Column[string], "SELECT DISTINCT private FROM sources")
	return strings.Split(strings.Join(lists, "\n"), "\n"), err
}

// ErrNoRevision means that a name fits no revision, or several.
var ErrNoRevision = errors.New("there is no such revision")

// Revisions returns those whose IDs start with a text, oldest first. An empty source stands for all.
func (s *Store) Revisions(ctx context.Context, source, start string) ([]*pb.Revision, error) {
	return database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.Revision) error {
		r, seen := new(pb.Revision), int64(0)
		err := row.Scan(&r.Source, &r.Id, &seen, &r.Newest, &r.InForce)
		*into, r.Source, r.Loaded = r, strings.ToValidUTF8(r.Source, "\uFFFD"), timestamppb.New(time.Unix(0, seen))
		return err
	}, `SELECT source, id, seen, id = head, id = coalesce(nullif(rollback, ''), head) FROM revisions JOIN sources USING (source)
		WHERE $1 IN ('', source) AND substr(id, 1, length($2)) = $2 ORDER BY number`, source, start)
}

// Revision returns the one revision whose ID starts with a text, and its files.
func (s *Store) Revision(ctx context.Context, source, start string) (r *pb.Revision, files []byte, err error) {
	found, err := s.Revisions(ctx, source, start)
	switch {
	case err != nil:
		return nil, nil, err
	case len(found) == 0 || start == "":
		return nil, nil, fmt.Errorf("%w: %.40q", ErrNoRevision, start)
	case len(found) > 1:
		return nil, nil, fmt.Errorf("%w: %.40q fits %d, so give more of the ID, or name its policy", ErrNoRevision, start, len(found))
	}
	r = found[0]
	err = s.db.Reader.QueryRow(ctx, "SELECT files FROM revisions WHERE source = $1 AND id = $2", r.Source, r.Id).Scan(&files)
	return r, files, err
}

// RollBack puts a revision in force until its source holds other files.
func (s *Store) RollBack(ctx context.Context, r *pb.Revision) error {
	return s.write(ctx, true, func(c *change) error {
		return c.exec("UPDATE sources SET rollback = CASE WHEN head = $2 THEN '' ELSE $2 END WHERE source = $1", r.Source, r.Id)
	})
}
