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
)

const sqliteTimeout = 10 * time.Second

// File returns the path of a schema in a folder.
func (s Schema) File(folder string) string { return filepath.Join(folder, s.Name+".db") }

func openSQLite(ctx context.Context, folder string, schema Schema) (*DB, error) {
	if folder == "" {
		return openMemory(ctx, schema)
	}
	if err := create(schema.File(folder)); err != nil {
		return nil, err
	}
	f := &file{folder: folder, schema: schema, lock: lockWatch{path: schema.File(folder)}}
	if _, err := f.open(ctx, 0); schema.OpensLate && errors.Is(err, ErrLocked) {
		f.outdate(pools{}, 0)
	} else if err != nil {
		return nil, err
	}
	return &DB{Reader: Conn{file: f}, file: f, timeout: sqliteTimeout}, nil
}

func openMemory(ctx context.Context, schema Schema) (*DB, error) {
	memory, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	memory.SetMaxOpenConns(1)
	db := &DB{Reader: Conn{sql: memory}, pools: pools{readers: memory, writers: memory}, timeout: sqliteTimeout}
	if err := migrateSQLite(ctx, db.pools, schema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// connectSQLite lets no connection create the file, which would have the wrong mode.
// The writer leaves its waiting to the watch.
func connectSQLite(path string, lock *lockWatch) (pools, error) {
	source := fileURL(path) + "?mode=rw&_txlock=immediate&_pragma=synchronous(normal)"
	reader, errReader := sql.Open("sqlite", fmt.Sprintf("%s&_pragma=busy_timeout(%d)", source, sqliteTimeout.Milliseconds()))
	writer, errWriter := sql.Open("sqlite", source)
	if err := errors.Join(errReader, errWriter); err != nil {
		return pools{}, err
	}
	const readers = 8
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	writer.SetMaxOpenConns(1)
	return pools{reader, writer, lock}, nil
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

func migrateSQLite(ctx context.Context, p pools, schema Schema) error {
	db := &DB{pools: p}
	due := func(c Conn) ([]Migration, error) {
		var version int
		if err := c.QueryRow(ctx, "PRAGMA user_version").Scan(&version); err != nil {
			return nil, err
		}
		return schema.due(version)
	}
	writer := Conn{sql: db.writers}
	var steps []Migration
	err := p.lock.await(ctx, func() (err error) {
		if steps, err = due(writer); len(steps) == 0 {
			return err
		}
		return writer.Exec(ctx, "PRAGMA journal_mode = wal")
	})
	if err != nil || len(steps) == 0 {
		return err
	}
	return db.transact(ctx, true, nil, func(ctx context.Context, tx Conn) error {
		steps, err := due(tx) // another process may have been first
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i].apply(ctx, tx)
		}
		if err != nil {
			return err
		}
		return tx.Exec(ctx, fmt.Sprint("PRAGMA user_version = ", len(schema.Migrations)))
	})
}

func beginSQLite(ctx context.Context, conn *sql.Conn, durable bool) (*sql.Tx, error) {
	if _, err := conn.ExecContext(ctx, map[bool]string{false: "PRAGMA synchronous = normal", true: "PRAGMA synchronous = full"}[durable]); err != nil {
		return nil, err
	}
	// A transaction that its context ends would take the connection with it.
	return conn.BeginTx(context.WithoutCancel(ctx), nil)
}
