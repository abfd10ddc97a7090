package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A Seed says of the rows in a table that starts with some, as conditions, which ones show that
// it has been used, and which ones SQLite's replace.
type Seed struct{ Used, Replaced string }

// Move copies every row of some schemas from a folder that no process has open to a
// database that has not been used, in one transaction. It returns how many each table has.
func Move(ctx context.Context, folder, location string, schemas ...Schema) (counts map[string]int64, err error) {
	var to *DB
	sources := make([]*sql.DB, len(schemas))
	for i, schema := range schemas {
		if sources[i], err = openAlone(ctx, folder, schema); err != nil {
			return nil, err
		}
		defer sources[i].Close()
		if to, err = openPostgres(ctx, location, schema); err != nil {
			return nil, err
		}
		defer to.Close()
	}
	counts = map[string]int64{}
	err = to.transact(ctx, true, []Lock{{ID: lockSchema}}, func(ctx context.Context, tx Conn) error {
		for i, schema := range schemas {
			from := Conn{sql: sources[i]}
			tables, err := Collect(ctx, from, Column[string], "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
			if err == nil {
				err = tx.Exec(ctx, "LOCK "+strings.Join(tables, ", "))
			}
			for j := 0; j < len(tables) && err == nil; j++ {
				counts[tables[j]], err = copyTable(ctx, from, tx, tables[j], schema.Seeded[tables[j]])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return counts, err
}

// openAlone brings a file up to date, and keeps all other processes out until it is closed.
func openAlone(ctx context.Context, folder string, schema Schema) (*sql.DB, error) {
	if _, err := os.Stat(schema.File(folder)); err != nil {
		return nil, fmt.Errorf("there is no state to move: %w", err)
	}
	schema.OpensLate = false
	db, err := openSQLite(ctx, folder, schema)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		return nil, err
	}
	alone, err := sql.Open("sqlite", fileURL(schema.File(folder))+"?_pragma=locking_mode(exclusive)")
	if err != nil {
		return nil, err
	}
	alone.SetMaxOpenConns(1)
	if _, err = alone.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT"); isBusy(err) {
		err = fmt.Errorf("%s is in use: stop the processes that have it open", schema.File(folder))
	}
	if err != nil {
		return nil, errors.Join(err, alone.Close())
	}
	return alone, nil
}

func copyTable(ctx context.Context, from, to Conn, table string, seed Seed) (count int64, err error) {
	var used bool
	if err := to.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+table+" WHERE "+cmp.Or(seed.Used, "true")+")").Scan(&used); err != nil {
		return 0, err
	}
	if used {
		return 0, fmt.Errorf("the database is in use already (its table %s has rows): name an empty one", table)
	}
	if err := to.Exec(ctx, "DELETE FROM "+table+" WHERE "+cmp.Or(seed.Replaced, "true")); err != nil {
		return 0, err
	}
	flags, err := Collect(ctx, to, Column[string], "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND atttypid = 'boolean'::regtype", table)
	if err != nil {
		return 0, err
	}
	rows, err := from.sql.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	values, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	err = to.Insert(ctx, table, columns, func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		count++
		err := rows.Scan(into...)
		for i, column := range columns {
			if slices.Contains(flags, column) { // SQLite keeps those as numbers
				values[i] = values[i] != int64(0)
			}
		}
		return values, err
	})
	if err != nil {
		return 0, fmt.Errorf("the table %s: %w", table, err)
	}
	return count, nil
}
