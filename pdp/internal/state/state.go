// Package state is what the decision point remembers between calls: approvals,
// grants, tool switches, pinned definitions, rate limits, session labels and revisions. All
// processes that open one folder share it.
package state

import (
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
)

// Times are nanoseconds since the Unix epoch, and ends is when a row stops counting.
var migrations = []string{`
CREATE TABLE versions (approvals INTEGER NOT NULL, switches INTEGER NOT NULL, definitions INTEGER NOT NULL) STRICT;
INSERT INTO versions VALUES (0, 0, 0);

CREATE TABLE approvals (
	id TEXT PRIMARY KEY, digest BLOB NOT NULL, state TEXT NOT NULL, open INTEGER NOT NULL, ends INTEGER NOT NULL,
	version INTEGER NOT NULL, size INTEGER NOT NULL, body BLOB NOT NULL
) STRICT;
CREATE INDEX open_approvals ON approvals (digest) WHERE open;
CREATE INDEX approvals_by_end ON approvals (open, ends, size);
CREATE INDEX approvals_by_version ON approvals (version);

CREATE TABLE grants (
	caller TEXT, server TEXT, tool TEXT, kind TEXT, ends INTEGER NOT NULL, approval TEXT NOT NULL, approver TEXT NOT NULL,
	PRIMARY KEY (caller, server, tool, kind)
) STRICT, WITHOUT ROWID;

CREATE TABLE switches (id INTEGER PRIMARY KEY, tool TEXT NOT NULL, server TEXT, caller TEXT, enabled INTEGER NOT NULL,
	ends INTEGER, operator TEXT NOT NULL) STRICT;

CREATE TABLE tools (server TEXT, tool TEXT, policy TEXT NOT NULL, ends INTEGER NOT NULL, PRIMARY KEY (server, tool)) STRICT, WITHOUT ROWID;

CREATE TABLE definitions (
	server TEXT NOT NULL, origin TEXT NOT NULL, tool TEXT NOT NULL, digest BLOB NOT NULL, state TEXT NOT NULL, id TEXT NOT NULL,
	seen INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (server, origin, tool, digest)
) STRICT;

CREATE TABLE revisions (
	number INTEGER PRIMARY KEY, source TEXT NOT NULL, id TEXT NOT NULL, seen INTEGER NOT NULL, files BLOB NOT NULL, UNIQUE (source, id)
) STRICT;
CREATE TABLE sources (source TEXT PRIMARY KEY, head TEXT NOT NULL, digest TEXT NOT NULL, private TEXT NOT NULL, rollback TEXT NOT NULL) STRICT;

CREATE TABLE calls (key BLOB, number INTEGER, time INTEGER NOT NULL, ends INTEGER NOT NULL, retry BLOB, PRIMARY KEY (key, number)) STRICT, WITHOUT ROWID;
CREATE INDEX calls_by_end ON calls (ends);
CREATE INDEX calls_by_retry ON calls (retry) WHERE retry IS NOT NULL;

CREATE TABLE labels (key BLOB, label TEXT, ends INTEGER NOT NULL, PRIMARY KEY (key, label)) STRICT, WITHOUT ROWID;
CREATE INDEX labels_by_end ON labels (ends)`,
}

const fileName = "state.db"

// A Store is one process's access to the state. It is safe for concurrent use.
type Store struct {
	db  *database.DB
	log *slog.Logger
	now func() time.Time
	feed
}

// Open opens or creates the state in a folder, or in memory if folder is empty.
func Open(folder string, log *slog.Logger) (*Store, error) { return OpenAt(folder, log, nil) }

// OpenAt is Open with another clock, unless that is nil.
func OpenAt(folder string, log *slog.Logger, now func() time.Time) (*Store, error) {
	if now == nil {
		now = time.Now
	}
	if folder != "" {
		folder = filepath.Join(folder, fileName)
	}
	db, err := database.Open(context.Background(), folder, migrations)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, log: log, now: now}
	if err := s.startFeed(); err != nil {
		_ = db.Close()
		return nil, err
	}
	return s, nil
}

// OpenStill opens the state in a folder to be read. It neither follows changes nor tidies up.
func OpenStill(folder string) (*Store, error) {
	db, err := database.Open(context.Background(), filepath.Join(folder, fileName), migrations)
	return &Store{db: db, now: time.Now}, err
}

// Close releases the store. Waits end with an error.
func (s *Store) Close() error {
	if s.stop != nil {
		s.stopFeed()
	}
	return s.db.Close()
}

// A Subject is a caller's use of a tool.
type Subject struct{ Caller, Server, Tool string }

// A change is a transaction in progress.
type change struct {
	*sql.Tx
	ctx context.Context
	now time.Time // read under the lock, so that it is in order across processes
	// announces says that the feed has something new to find.
	announces bool
}

func (s *Store) write(ctx context.Context, durable bool, do func(*change) error) error {
	c := change{ctx: ctx}
	err := s.db.Write(ctx, durable, func(tx *sql.Tx) error {
		c.Tx, c.now = tx, s.now()
		return do(&c)
	})
	if err == nil && c.announces {
		s.poke()
	}
	return err
}

func (c *change) exec(query string, args ...any) error {
	_, err := c.ExecContext(c.ctx, query, args...)
	return err
}

// keep is how long an approval that has ended can still be looked up.
const keep = 24 * time.Hour

// Sweep deletes what has stopped counting, a bounded part in each transaction.
func (s *Store) Sweep(ctx context.Context) error {
	now := s.now()
	for query, before := range map[string]time.Time{
		"DELETE FROM calls WHERE (key, number) IN (SELECT key, number FROM calls WHERE ends < ? LIMIT 1000)":  now,
		"DELETE FROM labels WHERE (key, label) IN (SELECT key, label FROM labels WHERE ends < ? LIMIT 1000)":  now,
		"DELETE FROM approvals WHERE id IN (SELECT id FROM approvals WHERE open = 0 AND ends < ? LIMIT 1000)": now.Add(-keep),
		"DELETE FROM grants WHERE ends < ?": now, "DELETE FROM switches WHERE ends < ?": now, "DELETE FROM tools WHERE ends < ?": now,
	} {
		for deleted := int64(1); deleted > 0; {
			err := s.write(ctx, false, func(c *change) error {
				result, err := c.ExecContext(ctx, query, before.UnixNano())
				if err == nil {
					deleted, err = result.RowsAffected()
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
