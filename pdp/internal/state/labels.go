package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	labels, err := database.Collect(ctx, s.db.Reader, func(row database.Row, label *string) error {
		var ends int64
		err := row.Scan(label, &ends)
		due = due || ends < now.Add(labelLife-renewal).UnixNano()
		return err
	}, "SELECT label, ends FROM labels WHERE key = $1 AND ends > $2", session[:], now.UnixNano())
	slices.Sort(labels)
	if err == nil && due {
		err = s.writeUnder(database.Briefly(ctx), false, []int64{session.lock()}, func(c *change) error { return c.label(session, labels) })
	}
	if errors.Is(err, database.ErrLocked) { // they hold for now, and the next call renews them
		return labels, nil
	}
	return labels, err
}

func (c *change) label(session Key, labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	for _, label := range labels {
		err := cmp.Or(c.exec("DELETE FROM labels WHERE key = $1 AND label = $2", session[:], label),
			c.exec("INSERT INTO labels VALUES ($1, $2, $3)", session[:], label, c.now.Add(labelLife).UnixNano()))
		if err != nil {
			return err
		}
	}
	var count int
	err := c.QueryRow(c.ctx, "SELECT count(*) FROM labels WHERE key = $1 AND ends > $2", session[:], c.now.UnixNano()).Scan(&count)
	if count > maxLabels {
		return fmt.Errorf("a session can have at most %d labels", maxLabels)
	}
	return err
}
