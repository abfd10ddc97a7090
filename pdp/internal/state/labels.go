package state

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
)

const (
	// labelLife is how long the labels of an idle session are kept.
	labelLife = 24 * time.Hour
	// renewal is how often reading them extends that.
	renewal = time.Hour

	maxLabels = 100
)

// Labels returns a session's labels, sorted.
func (s *Store) Labels(ctx context.Context, session Key) ([]string, error) {
	now, due := s.now(), false
	labels, err := database.Collect(ctx, s.db.Reader, func(rows *sql.Rows, label *string) error {
		var ends int64
		err := rows.Scan(label, &ends)
		due = due || ends < now.Add(labelLife-renewal).UnixNano()
		return err
	}, "SELECT label, ends FROM labels WHERE key = ? AND ends > ? ORDER BY label", session[:], now.UnixNano())
	if err == nil && due {
		err = s.write(ctx, false, func(c *change) error { return c.label(session, labels) })
	}
	return labels, err
}

func (c *change) label(session Key, labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	for _, label := range labels {
		if err := c.exec("REPLACE INTO labels VALUES (?, ?, ?)", session[:], label, c.now.Add(labelLife).UnixNano()); err != nil {
			return err
		}
	}
	var count int
	err := c.QueryRowContext(c.ctx, "SELECT count(*) FROM labels WHERE key = ? AND ends > ?", session[:], c.now.UnixNano()).Scan(&count)
	if count > maxLabels {
		return fmt.Errorf("a session can have at most %d labels", maxLabels)
	}
	return err
}
