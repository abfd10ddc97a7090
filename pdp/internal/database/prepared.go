package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"

	"modernc.org/sqlite"
)

// Parsing a statement takes SQLite longer than running it, so each connection keeps those that it has prepared.
const (
	maxPrepared     = 200
	maxPreparedSize = 4 << 10
)

func openPreparing(source string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(source)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(preparingConnector{connector}), nil
}

type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{sqliteConn: conn.(sqliteConn), idle: map[string]sqliteStatement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.StmtExecContext
	driver.StmtQueryContext
	Close() error
}

type preparingConn struct {
	sqliteConn
	// idle lacks a statement while it runs, since its query may be made again meanwhile.
	idle map[string]sqliteStatement
}

func (c *preparingConn) take(ctx context.Context, query string) (sqliteStatement, error) {
	if s, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return s, nil
	}
	s, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.(sqliteStatement), nil
}

// putBack keeps no pragma, which may do its work when it is prepared.
func (c *preparingConn) putBack(query string, s sqliteStatement) {
	if len(c.idle) >= maxPrepared {
		c.closeIdle()
	}
	if len(query) > maxPreparedSize || strings.HasPrefix(query, "PRAGMA") || c.idle[query] != nil {
		_ = s.Close() // it would repeat the error of its last run
		return
	}
	c.idle[query] = s
}

func (c *preparingConn) closeIdle() {
	for _, s := range c.idle {
		_ = s.Close() // as in putBack
	}
	clear(c.idle)
}

func (c *preparingConn) Close() error {
	c.closeIdle()
	return c.sqliteConn.Close()
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.putBack(query, s)
	return s.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.QueryContext(ctx, args)
	if err != nil {
		_ = s.Close() // the first error says why
		return nil, err
	}
	return &preparedRows{rows, c, query, s}, nil
}

type preparedRows struct {
	driver.Rows
	conn      *preparingConn
	query     string
	statement sqliteStatement
}

func (r *preparedRows) Close() error {
	defer r.conn.putBack(r.query, r.statement)
	return r.Rows.Close()
}
