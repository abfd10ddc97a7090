package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// postgresTimeout bounds each query and each transaction. The server ends a
	// transaction that idles for as long, so a frozen replica keeps no lock.
	postgresTimeout = 5 * time.Second

	postgresReaders, postgresWriters = 4, 8
	idleTime                         = time.Minute
)

// IsURL reports whether a location is a PostgreSQL database.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Secrets returns the files that may hold the credentials for a URL.
func Secrets(location string) []string {
	files := []string{os.Getenv("PGPASSFILE"), os.Getenv("PGSSLKEY"), os.Getenv("PGSERVICEFILE")}
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".pgpass"), filepath.Join(home, ".postgresql"), filepath.Join(home, ".pg_service.conf"))
	}
	_, text, _ := strings.Cut(location, "?")
	options, _ := url.ParseQuery(text) // Open refuses what is malformed
	return append(files, options.Get("passfile"), options.Get("sslkey"), options.Get("servicefile"))
}

// A server is how to reach PostgreSQL.
type server struct {
	config  *pgx.ConnConfig
	writers int
	turns   [256]chan struct{} // by the last byte of a lock
	down    atomic.Pointer[error]
	skew    atomic.Int64 // how far its clock is ahead
	// failovers counts how often the host in use has been found read-only.
	failovers     atomic.Int64
	keepsSessions atomic.Bool // checkSession has passed
}

func parseURL(location string) (*server, error) {
	// A URL that is misread, as when its password holds a slash, could be quoted in any part of an error.
	malformed := errors.New("the PostgreSQL URL is malformed: write " +
		"postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with %40 for any other @, and %2F for a / in the password")
	_, rest, _ := strings.Cut(location, "://")
	if last := strings.LastIndex(rest, "@"); last >= 0 && (strings.ContainsAny(rest[:last], "/@") || strings.Contains(rest[:last], "password=")) {
		return nil, malformed
	}
	config, err := pgx.ParseConfig(location)
	if missing, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("the PostgreSQL URL names a file that cannot be read: %w", missing)
	} else if err != nil {
		return nil, malformed
	}
	s, settings := &server{config: config, writers: postgresWriters}, config.RuntimeParams
	for i := range s.turns {
		s.turns[i] = make(chan struct{}, 1)
	}
	if text, set := settings["pool_max_conns"]; set {
		if s.writers, err = strconv.Atoi(text); err != nil || s.writers < 1 {
			return nil, errors.New("pool_max_conns in the PostgreSQL URL must be 1 or more")
		}
		delete(settings, "pool_max_conns")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = postgresTimeout
	}
	if settings["application_name"] == "" {
		settings["application_name"] = "interlock"
	}
	s.configureSessions()
	return s, nil
}

func (s *server) pool(size int) *sql.DB {
	pool := stdlib.OpenDB(*s.config, stdlib.OptionAfterConnect(s.noteFailovers), stdlib.OptionResetSession(s.dropIfOutdated))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(idleTime)
	return pool
}

// pastDead starts something again while it meets pooled connections that the server has
// closed, as after a restart. It must have changed nothing by the time that it fails.
func (s *server) pastDead(ctx context.Context, start func() error) error {
	for tries := 0; ; tries++ {
		err := start()
		if s == nil || err == nil || ctx.Err() != nil || tries >= max(s.writers, postgresReaders) {
			return err
		}
		_, unreachable := errors.AsType[*pgconn.ConnectError](err)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); unreachable || ok && refusal.SeverityUnlocalized == "ERROR" {
			return err
		}
	}
}

func openPostgres(ctx context.Context, location string, schema Schema) (*DB, error) {
	s, err := parseURL(location)
	if err != nil {
		return nil, err
	}
	db := &DB{pools: pools{readers: s.pool(postgresReaders), writers: s.pool(s.writers)}, server: s, timeout: postgresTimeout}
	db.Reader = Conn{sql: db.readers, postgres: true, server: s}
	err = s.check(func(query string) Row { return db.Reader.QueryRow(ctx, query) })
	if err == nil {
		err = db.migratePostgres(ctx, schema)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("PostgreSQL: %w", err), db.Close())
	}
	return db, nil
}

// migratePostgres needs no right to create anything, once the schema is up to date.
func (db *DB) migratePostgres(ctx context.Context, schema Schema) error {
	var hasSchema, hasFormats bool
	due := func(c Conn) ([]Migration, error) {
		var version int
		var encoding string
		err := c.QueryRow(ctx, `SELECT current_setting('server_encoding'), EXISTS (SELECT FROM pg_namespace WHERE nspname = 'interlock'),
			EXISTS (SELECT FROM pg_tables WHERE schemaname = 'interlock' AND tablename = 'formats')`).Scan(&encoding, &hasSchema, &hasFormats)
		if err == nil && encoding != "UTF8" && encoding != "SQL_ASCII" {
			err = fmt.Errorf("the database's encoding is %s, and must be UTF8", encoding)
		}
		if err == nil && hasFormats {
			err = c.QueryRow(ctx, "SELECT coalesce(max(version), 0) FROM interlock.formats WHERE name = $1", schema.Name).Scan(&version)
		}
		if err != nil {
			return nil, err
		}
		return schema.due(version)
	}
	if steps, err := due(db.Reader); len(steps) == 0 {
		return err
	}
	return db.transact(ctx, true, []Lock{{ID: lockSchema}}, func(ctx context.Context, tx Conn) error {
		steps, err := due(tx) // another replica may have been first
		if err == nil && !hasSchema {
			err = tx.Exec(ctx, "CREATE SCHEMA interlock")
		}
		if err == nil && !hasFormats {
			err = tx.Exec(ctx, "CREATE TABLE interlock.formats (name text PRIMARY KEY, version integer NOT NULL)")
		}
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i].apply(ctx, tx)
		}
		if err != nil {
			return err
		}
		return tx.Exec(ctx, "INSERT INTO formats VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2", schema.Name, len(schema.Migrations))
	})
}
