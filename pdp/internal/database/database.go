// Package database opens the SQLite files that a user's processes share.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Patience is the longest that one transaction may take, with its wait for others.
const Patience = 10 * time.Second

// A DB is one database. It is safe for concurrent use.
type DB struct {
	// Reader runs queries. They never wait for a writer.
	Reader *sql.DB
	writer *sql.DB
}

// A Querier is a DB's Reader, or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Open opens or creates the database at a path, or in memory if path is empty.
// The n-th migration takes it from version n to the next, so released ones must
// never change.
func Open(ctx context.Context, path string, migrations []string) (*DB, error) {
	db, err := connect(path)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return db, nil
}

func connect(path string) (*DB, error) {
	if path == "" {
		memory, err := sql.Open("sqlite", ":memory:")
		if err == nil {
			memory.SetMaxOpenConns(1)
		}
		return &DB{memory, memory}, err
	}
	if err := create(path); err != nil {
		return nil, err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	source := fmt.Sprintf("%v?_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(normal)", &file, Patience.Milliseconds())
	reader, errReader := sql.Open("sqlite", source)
	writer, errWriter := sql.Open("sqlite", source)
	if err := errors.Join(errReader, errWriter); err != nil {
		return nil, err
	}
	const readers = 8
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	writer.SetMaxOpenConns(1)
	return &DB{reader, writer}, nil
}

// create makes the file for its owner alone. SQLite gives its log the same mode.
// It opens no file that exists: closing that would drop this process's locks on it.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	return errors.Join(err, file.Close())
}

func (db *DB) migrate(ctx context.Context, migrations []string) error {
	due := func(q Querier) ([]string, error) {
		var version int
		if err := q.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
			return nil, err
		}
		if version > len(migrations) {
			return nil, fmt.Errorf("a later Interlock wrote it, in format %d; this one reads up to %d", version, len(migrations))
		}
		return migrations[version:], nil
	}
	if steps, err := due(db.writer); len(steps) == 0 {
		return err
	}
	if err := db.useLog(ctx); err != nil {
		return err
	}
	return db.Write(ctx, true, func(tx *sql.Tx) error {
		steps, err := due(tx) // another process may have been first
		if err == nil {
			_, err = tx.ExecContext(ctx, fmt.Sprintf("%s;\nPRAGMA user_version = %d", strings.Join(steps, ";\n"), len(migrations)))
		}
		return err
	})
}

// useLog turns the write-ahead log on. SQLite does not wait for that lock.
func (db *DB) useLog(ctx context.Context) error {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		_, err := db.writer.ExecContext(ctx, "PRAGMA journal_mode = wal")
		if cause, ok := errors.AsType[*sqlite.Error](err); !ok || cause.Code()&0xff != codes.SQLITE_BUSY || time.Since(start) > Patience {
			return err
		}
	}
}

// Write runs a transaction that excludes all other writers, in any process. What
// it commits survives the end of the process; if it is durable, also a power cut.
func (db *DB) Write(ctx context.Context, durable bool, change func(*sql.Tx) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	conn, err := db.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, map[bool]string{false: "PRAGMA synchronous = normal", true: "PRAGMA synchronous = full"}[durable]); err != nil {
		return err
	}
	// A transaction that its context ends would take the connection with it.
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := errors.Join(change(tx), ctx.Err()); err != nil {
		return err
	}
	return tx.Commit()
}

// Close ends all connections.
func (db *DB) Close() error { return errors.Join(db.Reader.Close(), db.writer.Close()) }

// Collect runs a query and returns what read makes of each row.
func Collect[T any](ctx context.Context, q Querier, read func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := read(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// Column is the read of a query with one column.
func Column[T any](rows *sql.Rows, into *T) error { return rows.Scan(into) }
