package state

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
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
	// Signed is the time in their signature, in nanoseconds, or 0.
	Signed int64
	// Private is the files with credentials that were named beside it.
	Private []string
	Loader  Loader
	Files   func() []byte
}

// A Loader is what others must know of the process that last loaded a source, to tell what it would refuse.
type Loader struct {
	Host string `json:"host,omitempty"`
	// RealPath is where the source led there.
	RealPath string `json:"real_path,omitempty"`
	// Channels is those that its environment has the addresses of.
	Channels []string `json:"channels,omitempty"`
	// Keys is the IDs of those that may sign its policy, if one must.
	Keys []string `json:"keys,omitempty"`
}

func (l Loader) encode() string {
	text, _ := json.Marshal(l) // it holds nothing that can fail
	return string(text)
}

// A SourceState is what the state knows of a source.
type SourceState struct {
	// Head has no Signer and no Files. Its Signed is the latest that the source has had.
	Head
	// Rollback is the revision that stands in for the source's files, or "".
	Rollback string
	unseen   string
}

// InForce returns the ID of the revision that processes go by.
func (s *SourceState) InForce() string { return cmp.Or(s.Rollback, s.Revision) }

// Covers reports whether it is for the files with a digest: they are the head, or
// were at the source when it was rolled back. If not, the source has moved on.
func (s *SourceState) Covers(digest string) bool {
	return digest == s.Digest || s.Rollback != "" && digest == s.unseen
}

// SourceState returns that of a source, or nil.
func (s *Store) SourceState(ctx context.Context, source string) (*SourceState, error) {
	found, err := sourceStates(ctx, s.db.Reader, "source = $1", source)
	return cmp.Or(found...), err
}

// IsHere reports whether a source's path leads to the same files for this process as for its loader.
func (s *Store) IsHere(l Loader) bool {
	host, _ := os.Hostname() // without one, no loader is known to be here
	return !s.db.OnServer() || host != "" && host == l.Host
}

// Keep notes what a source holds. If that is new, it ends a rollback.
func (s *Store) Keep(ctx context.Context, h Head) error {
	var files []byte
	var same bool
	err := s.db.Reader.QueryRow(ctx, `SELECT CASE WHEN $3 THEN files END, loader = $4 AND signed >= $5 FROM sources JOIN revisions USING (source)
		WHERE source = $1 AND head = $2 AND id = $2 AND digest != ''`, h.Source, h.Revision, h.Signer != "", h.Loader.encode(), h.Signed).Scan(&files, &same)
	switch kept := err == nil && bytes.Contains(files, []byte(h.Signer)); {
	case kept && same:
		return nil
	case kept:
		return s.write(ctx, false, func(c *change) error { return c.noteLoader(h) })
	case err == nil || errors.Is(err, sql.ErrNoRows):
		return s.write(ctx, false, func(c *change) error { return cmp.Or(c.addRevision(h), c.setHead(h)) })
	default:
		return err
	}
}

func (c *change) addRevision(h Head) error {
	const spare = " AND NOT EXISTS (SELECT 1 FROM sources s WHERE s.source = revisions.source AND revisions.id = s.rollback)"
	return cmp.Or(
		c.exec("DELETE FROM revisions WHERE source = $1 AND id = $2", h.Source, h.Revision),
		c.exec("INSERT INTO revisions VALUES ((SELECT coalesce(max(number), 0) + 1 FROM revisions), $1, $2, $3, $4)",
			h.Source, h.Revision, c.now.UnixNano(), h.Files()),
		c.exec("DELETE FROM revisions WHERE source = $1 AND number NOT IN (SELECT number FROM revisions WHERE source = $1 ORDER BY number DESC LIMIT $2)"+spare,
			h.Source, maxRevisions),
		c.exec("DELETE FROM revisions WHERE number NOT IN (SELECT number FROM revisions ORDER BY number DESC LIMIT $1)"+spare, maxAllRevisions),
		c.exec("DELETE FROM sources WHERE source NOT IN (SELECT source FROM revisions)"),
	)
}

func (c *change) setHead(h Head) error {
	return cmp.Or(
		c.exec(`INSERT INTO sources (source, head, digest, private, rollback) SELECT $1, '', '', '', ''
			WHERE NOT EXISTS (SELECT 1 FROM sources WHERE source = $1)`, h.Source),
		c.endTwinRollbacks(h),
		c.exec(`UPDATE sources SET head = $2, digest = $3, private = $4, unseen = CASE WHEN digest = $3 THEN unseen ELSE '' END,
			rollback = CASE WHEN digest = $3 OR unseen = $3 AND rollback != $2 THEN rollback ELSE '' END WHERE source = $1`,
			h.Source, h.Revision, h.Digest, strings.Join(h.Private, "\n")),
		c.noteLoader(h))
}

func (c *change) noteLoader(h Head) error {
	return cmp.Or(c.announce("sources"),
		c.exec("UPDATE sources SET loader = $2, signed = CASE WHEN signed < $3 THEN $3 ELSE signed END WHERE source = $1", h.Source, h.Loader.encode(), h.Signed))
}

// PrivateFiles returns those that were named beside any policy, and those with tokens.
func (s *Store) PrivateFiles(ctx context.Context) ([]string, error) {
	lists, err := database.Collect(ctx, s.db.Reader, database.Column[string], "SELECT private FROM sources UNION SELECT path FROM token_files")
	return strings.Split(strings.Join(lists, "\n"), "\n"), err
}

// ErrNoRevision means that a name fits no revision, or several.
var ErrNoRevision = errors.New("there is no such revision")

// Revisions returns those whose IDs start with a text, oldest first. An empty source stands for all.
func (s *Store) Revisions(ctx context.Context, source, start string) ([]*pb.Revision, error) {
	return database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.Revision) error {
		r, seen := new(pb.Revision), int64(0)
		err := row.Scan(&r.Source, &r.Id, &seen, &r.Newest, &r.InForce)
		*into, r.Source, r.Loaded = r, wire.UTF8(r.Source), timestamppb.New(time.Unix(0, seen))
		return err
	}, `SELECT source, id, seen, id = head, id = coalesce(nullif(rollback, ''), head) FROM revisions JOIN sources USING (source)
		WHERE $1 IN ('', source) AND substr(id, 1, length($2)) = $2 ORDER BY number`, source, start)
}

// Revision returns the one revision whose ID starts with a text, and its files.
func (s *Store) Revision(ctx context.Context, source, start string) (r *pb.Revision, files []byte, err error) {
	found, err := s.Revisions(ctx, source, start)
	if len(found) > 1 {
		found, err = s.withoutTwins(ctx, found)
	}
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

// withoutTwins leaves out the copies of the first revision that the aliases of its source have.
func (s *Store) withoutTwins(ctx context.Context, found []*pb.Revision) ([]*pb.Revision, error) {
	first := found[0]
	_, aliases, err := aliasesOf(ctx, s.db.Reader, first.Source, true)
	return slices.DeleteFunc(found, func(r *pb.Revision) bool {
		return r.Id == first.Id && slices.ContainsFunc(aliases, func(alias *SourceState) bool { return alias.Source == r.Source })
	}), err
}

// RollBack puts a revision in force, also for its source's aliases, until the source holds other files
// than it does now. Held is the digest of those, if it is known: no process may have loaded them yet.
func (a Action) RollBack(source, revision, held string) error {
	return cmp.Or(a.c.rollBack(source, revision, held), a.c.rollBackTwins(source, revision, held))
}

func (c *change) rollBack(source, revision, held string) error {
	return cmp.Or(c.announce("sources"),
		c.exec("UPDATE sources SET rollback = CASE WHEN head = $2 AND $3 IN ('', digest) THEN '' ELSE $2 END, unseen = $3 WHERE source = $1", source, revision, held))
}

// Publish puts files in force that are about to replace those with the digest held. So they
// take effect with the action's record, even if [Store.Published] never follows.
func (a Action) Publish(h Head, held string) error {
	if h.Digest == held { // no file will change, so nothing else would end the rollbacks of its aliases
		return cmp.Or(a.c.addRevision(h), a.RollBack(h.Source, h.Revision, held))
	}
	return cmp.Or(a.c.addRevision(h), a.c.rollBack(h.Source, h.Revision, held))
}

// Published notes that the source holds those files now.
func (s *Store) Published(ctx context.Context, h Head) error {
	return s.write(ctx, true, func(c *change) error {
		return cmp.Or(c.setHead(h), c.exec("UPDATE sources SET rollback = '' WHERE source = $1 AND rollback = $2", h.Source, h.Revision))
	})
}
