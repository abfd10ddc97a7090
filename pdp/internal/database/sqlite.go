package database

import (
	"cmp"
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
	memory, err := openPreparing(":memory:")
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
	reader, errReader := openPreparing(fmt.Sprintf("%s&_pragma=busy_timeout(%d)", source, sqliteTimeout.Milliseconds()))
	writer, errWriter := openPreparing(source)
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

func (db *DB) transactSQLite(ctx context.Context, durable bool, change func(Conn) error) error {
	unending := context.WithoutCancel(ctx)
	var conn *sql.Conn
	run := func(query string) error {
		_, err := conn.ExecContext(unending, query)
		return err
	}
	err := db.lock.await(ctx, func() (err error) {
		if conn, err = db.writers.Conn(ctx); err != nil {
			return err
		}
		if durable {
			err = run("PRAGMA synchronous = full")
		}
		if err == nil {
			err = run("BEGIN IMMEDIATE")
		}
		if err != nil {
			release(unending, conn, durable)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer release(unending, conn, durable)
	isCommitted := false
	defer func() {
		if !isCommitted {
			_ = run("ROLLBACK") // some errors have done that already
		}
	}()
	if err := cmp.Or(change(Conn{sql: conn, isWriting: true}), ctx.Err()); err != nil {
		return err
	}
	err = run("COMMIT")
	isCommitted = err == nil
	return err
}

func release(ctx context.Context, conn *sql.Conn, wasDurable bool) {
	if wasDurable {
		_, _ = conn.ExecContext(ctx, "PRAGMA synchronous = normal") // or else later commits are only slower
	}
	conn.Close()
}
