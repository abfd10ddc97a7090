package database

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// A pipeline is a transaction on PostgreSQL. Statements whose results nobody waits for travel with
// the next that has one, or with the commit. So locking, reading and writing take two round trips.
type pipeline struct {
	conn   *pgx.Conn
	queued *pgx.Batch
	// hasBegun says that the server has answered, and failed is the first error, which is the cause of all that follow.
	hasBegun bool
	failed   error
}

const maxQueued = 256

// transactPostgres leaves it to the server's settings how safe a commit is, unless they
// would not wait for the disk and the commit must.
func (db *DB) transactPostgres(ctx context.Context, durable bool, change func(Conn) error) error {
	var result error
	unreached := db.server.pastDead(ctx, func() error {
		return withConn(ctx, db.writers, func(conn *pgx.Conn) error {
			p := &pipeline{conn: conn, queued: new(pgx.Batch)}
			defer p.rollBack(ctx)
			p.queued.Queue("BEGIN")
			if durable {
				p.queued.Queue("SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'")
			}
			if result = change(Conn{pipeline: p, postgres: true}); result == nil {
				result = p.commit(ctx)
			}
			if p.hasBegun {
				return nil
			}
			return p.failed
		})
	})
	return cmp.Or(unreached, result)
}

func withConn(ctx context.Context, pool *sql.DB, use func(*pgx.Conn) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error { return use(driver.(*stdlib.Conn).Conn()) })
}

// commit is never in the first round trip, which can therefore be made again if its connection was dead.
func (p *pipeline) commit(ctx context.Context) error {
	if !p.hasBegun {
		p.failed = p.flush(ctx)
	}
	p.queued.Queue("COMMIT")
	return cmp.Or(ctx.Err(), p.flush(ctx))
}

func (p *pipeline) rollBack(ctx context.Context) {
	const idle = 'I'
	if p.conn.IsClosed() || p.conn.PgConn().TxStatus() == idle {
		return
	}
	if _, err := p.conn.Exec(ctx, "ROLLBACK"); err != nil {
		_ = within(context.WithoutCancel(ctx), redialTime, p.conn.Close) // which rolls back too
	}
}

// send has the queue run, and gives last the result of its last statement.
func (p *pipeline) send(ctx context.Context, last func(pgx.BatchResults) error) error {
	if p.failed != nil {
		return p.failed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	batch := p.queued
	p.queued = new(pgx.Batch)
	results := p.conn.SendBatch(ctx, batch)
	for i := 1; i < batch.Len() && p.failed == nil; i++ {
		_, p.failed = results.Exec()
	}
	if p.failed == nil {
		p.failed = last(results)
	}
	p.failed = cmp.Or(p.failed, results.Close())
	p.hasBegun = p.hasBegun || p.failed == nil
	return p.failed
}

func (p *pipeline) flush(ctx context.Context) error {
	if p.queued.Len() == 0 {
		return p.failed
	}
	return p.send(ctx, func(pgx.BatchResults) error { return nil })
}

// exec runs a text with no arguments at once: it may hold several statements, or change what later ones mean.
func (p *pipeline) exec(ctx context.Context, query string, args []any) error {
	if len(args) == 0 {
		if p.failed = p.flush(ctx); p.failed == nil {
			_, p.failed = p.conn.Exec(ctx, query)
		}
		return p.failed
	}
	if p.queued.Queue(query, args...); p.queued.Len() >= maxQueued {
		return p.flush(ctx)
	}
	return p.failed
}

func (p *pipeline) affect(ctx context.Context, query string, args []any) (int64, error) {
	var tag pgconn.CommandTag
	p.queued.Queue(query, args...)
	err := p.send(ctx, func(results pgx.BatchResults) (err error) {
		tag, err = results.Exec()
		return err
	})
	return tag.RowsAffected(), err
}

func (p *pipeline) rows(ctx context.Context, query string, args []any, yield func(Row, error) bool) {
	wantsMore := true
	p.queued.Queue(query, args...)
	err := p.send(ctx, func(results pgx.BatchResults) error {
		rows, err := results.Query()
		for row := unescaping(rows); err == nil && wantsMore && rows.Next(); {
			wantsMore = yield(row, nil)
		}
		rows.Close()
		return cmp.Or(err, rows.Err())
	})
	if err != nil && wantsMore {
		yield(nil, err)
	}
}
