package database

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A Conn runs statements: it is a DB's Reader, or a transaction.
type Conn struct {
	sql interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
	pipeline *pipeline // of a transaction that writes to PostgreSQL, in place of sql
	postgres bool
	// isWriting is for such a transaction on SQLite.
	isWriting bool
	server    *server // of a Reader, whose queries each have a time limit
	file      *file   // of a Reader, in place of sql
}

// connected returns where a statement runs, and its context. SQLite watches a context with a goroutine
// for each statement, so a transaction's ends only between its statements.
func (c Conn) connected(ctx context.Context) (Conn, context.Context, error) {
	if c.isWriting {
		return c, context.WithoutCancel(ctx), ctx.Err()
	}
	if c.file == nil {
		return c, ctx, nil
	}
	o, err := c.file.current(ctx)
	if err != nil {
		return c, ctx, err
	}
	return Conn{sql: o.readers}, ctx, nil
}

// Flush returns once the statements of a transaction have run.
func (c Conn) Flush(ctx context.Context) error {
	if c.pipeline == nil {
		return nil
	}
	return c.pipeline.flush(ctx)
}

// Either returns the text for this dialect, for the little that has no common form.
func (c Conn) Either(sqlite, postgres string) string {
	if c.postgres {
		return postgres
	}
	return sqlite
}

// Exec runs a statement. In a transaction that may be later, so the arguments must stay as they are, and its error may be a later one's.
func (c Conn) Exec(ctx context.Context, query string, args ...any) error {
	if c.pipeline != nil {
		return c.pipeline.exec(ctx, query, c.outward(args))
	}
	_, err := c.Affect(ctx, query, args...)
	return err
}

// Affect runs a statement, and returns how many rows it changed.
func (c Conn) Affect(ctx context.Context, query string, args ...any) (int64, error) {
	if c.pipeline != nil {
		return c.pipeline.affect(ctx, query, c.outward(args))
	}
	c, ctx, err := c.connected(ctx)
	if err != nil {
		return 0, err
	}
	result, err := c.sql.ExecContext(ctx, query, c.outward(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// A Row is one result of a query.
type Row interface{ Scan(into ...any) error }

type scanner func(into ...any) error

func (s scanner) Scan(into ...any) error { return s(into...) }

// Rows runs a query. An error is the last thing that it yields.
func (c Conn) Rows(ctx context.Context, query string, args ...any) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if c.pipeline != nil {
			c.pipeline.rows(ctx, query, c.outward(args), yield)
			return
		}
		if err := c.server.err(); err != nil {
			yield(nil, err)
			return
		}
		c, ctx, err := c.connected(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		if c.server != nil {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, postgresTimeout)
			defer cancel()
		}
		var rows *sql.Rows
		err = c.server.pastDead(ctx, func() (err error) {
			rows, err = c.sql.QueryContext(ctx, query, c.outward(args)...)
			return err
		})
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		for row := c.inward(rows); rows.Next(); {
			if !yield(row, nil) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// QueryRow returns the first result of a query. Without one, its Scan returns [sql.ErrNoRows].
func (c Conn) QueryRow(ctx context.Context, query string, args ...any) Row {
	return scanner(func(into ...any) error {
		for row, err := range c.Rows(ctx, query, args...) {
			if err == nil {
				err = row.Scan(into...)
			}
			return err
		}
		return sql.ErrNoRows
	})
}

// Collect runs a query and returns what read makes of each row.
func Collect[T any](ctx context.Context, c Conn, read func(Row, *T) error, query string, args ...any) (all []T, _ error) {
	for row, err := range c.Rows(ctx, query, args...) {
		var one T
		if err == nil {
			err = read(row, &one)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// Column is the read of a query with one column.
func Column[T any](row Row, into *T) error { return row.Scan(into) }

// Insert adds many rows, in a transaction. Next returns nil after the last, and may reuse its slice.
func (c Conn) Insert(ctx context.Context, table string, columns []string, next func() ([]any, error)) error {
	if p := c.pipeline; p != nil {
		if p.failed = p.flush(ctx); p.failed == nil {
			_, p.failed = p.conn.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
				values, err := next()
				return c.outward(values), err
			}))
		}
		return p.failed
	}
	query := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table, strings.Join(columns, ", "), strings.Repeat(", ?", len(columns)-1))
	for {
		values, err := next()
		if values == nil || err != nil {
			return err
		}
		if err := c.Exec(ctx, query, values...); err != nil {
			return err
		}
	}
}
