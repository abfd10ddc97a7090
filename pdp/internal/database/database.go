// Package database opens what Interlock's processes share: SQLite files in a folder,
// or a PostgreSQL database. The location of either is a string, which may hold a
// password and so must reach no message.
//
// Queries are written once, in the SQL that both take, with $1, $2 and so on. On
// SQLite a transaction excludes all other writers. On PostgreSQL it excludes only those
// that ask for the same lock. Tests run on both with pgtest.Stores.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// A Schema is one set of tables.
type Schema struct {
	// Name is that of its SQLite file, less ".db".
	Name string
	// The n-th migration takes it from version n to the next, so released ones must never change.
	Migrations []Migration
	// Seeded is the tables that the migrations put rows in.
	Seeded map[string]Seed
	// OpensLate lets [Open] succeed in spite of [ErrLocked]. Each use then tries again.
	OpensLate bool
}

// A Migration is one step, in each dialect. The two must give a table the same columns.
type Migration struct {
	SQLite, Postgres string
	// Then, if set, does the part that SQL cannot.
	Then func(context.Context, Conn) error
}

func (m Migration) apply(ctx context.Context, tx Conn) error {
	if err := tx.Exec(ctx, tx.Either(m.SQLite, m.Postgres)); err != nil || m.Then == nil {
		return err
	}
	return m.Then(ctx, tx)
}

// due returns the steps after a version.
func (s Schema) due(version int) ([]Migration, error) {
	if version > len(s.Migrations) {
		return nil, fmt.Errorf("a later Interlock wrote it, in format %d; this one reads up to %d", version, len(s.Migrations))
	}
	return s.Migrations[version:], nil
}

// A DB is one schema in one location. It is safe for concurrent use.
type DB struct {
	// Reader runs queries. They never wait for a writer.
	Reader Conn
	pools          // unless there is a file
	file   *file   // nil for PostgreSQL, and in memory
	server *server // nil for SQLite
	// timeout is the longest that one transaction may take, with its wait for others.
	timeout time.Duration
}

// Open opens or creates a schema in a folder, at a PostgreSQL URL, or in memory if location is empty.
func Open(ctx context.Context, location string, schema Schema) (*DB, error) {
	if IsURL(location) {
		return openPostgres(ctx, location, schema)
	}
	return openSQLite(ctx, location, schema)
}

// OnServer reports whether the database is PostgreSQL.
func (db *DB) OnServer() bool { return db.server != nil }

// Generation counts how often another file has replaced the one that was open.
func (db *DB) Generation() int64 {
	if db.file == nil {
		return 0
	}
	return db.file.opened.Load().generation
}

// Write runs a transaction. What it commits survives the end of the process; if it is
// durable, also a power cut. On PostgreSQL it may have been committed in spite of an error.
//
// It starts with some locks, which are held once a query has been answered, or after [Conn.Flush].
// After a failover or a lost connection, change may be called again.
func (db *DB) Write(ctx context.Context, durable bool, locks []Lock, change func(context.Context, Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	if lock, ok := turnOf(locks); ok && db.OnServer() {
		// Those who want one lock wait here, or they would take all the connections.
		turn := db.server.turns[uint8(lock)]
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if db.file == nil {
		err := db.transact(ctx, durable, locks, change)
		if isReadOnly(err) { // nothing has been written, and another host may have taken over
			db.server.failovers.Add(1)
			return db.transact(ctx, durable, locks, change)
		}
		return err
	}
	o, err := db.file.current(ctx)
	if err != nil {
		return err
	}
	if err = (&DB{pools: o.pools}).transact(ctx, durable, nil, change); err == nil && !o.isCurrent() {
		err = ErrGone
	}
	if errors.Is(err, ErrGone) || errors.Is(err, ErrLocked) {
		return fmt.Errorf("%s: %w", db.file.schema.File(db.file.folder), err)
	}
	return err
}

func (db *DB) transact(ctx context.Context, durable bool, locks []Lock, change func(context.Context, Conn) error) error {
	if err := db.server.err(); err != nil {
		return err
	}
	if !db.OnServer() {
		return db.transactSQLite(ctx, durable, func(c Conn) error { return change(ctx, c) })
	}
	return db.transactPostgres(ctx, durable, func(c Conn) error {
		if err := c.Lock(ctx, locks...); err != nil {
			return err
		}
		return change(ctx, c)
	})
}

// View reads the database as it is at one moment, for as long as that takes.
func (db *DB) View(ctx context.Context, read func(Conn) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.OnServer() {
		options.Isolation = sql.LevelRepeatableRead
	}
	readers := db.readers
	if db.file != nil {
		o, err := db.file.current(ctx)
		if err != nil {
			return err
		}
		readers = o.readers
	}
	var tx *sql.Tx
	err := db.server.pastDead(ctx, func() (err error) {
		tx, err = readers.BeginTx(ctx, options)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it has changed nothing
	return read(Conn{sql: tx, postgres: db.OnServer()})
}

// Close ends all connections.
func (db *DB) Close() error {
	if db.file != nil {
		return db.file.close()
	}
	return db.close()
}
