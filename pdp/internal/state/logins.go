package state

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
)

// A Login is a session of the console. It holds no secret.
type Login struct {
	ID, Operator, Role string
	// Credential tells the holder of the session's secret what it was opened with.
	Credential string
	// Groups have no space in their names.
	Groups []string
}

// maxLogins is for one operator. A further one ends the oldest.
const maxLogins = 20

// LogIn keeps a session for a time.
func (a Action) LogIn(l Login, life time.Duration) error {
	c := a.c
	return cmp.Or(
		c.exec("DELETE FROM logins WHERE ends <= $1 OR operator = $2 AND id NOT IN (SELECT id FROM logins WHERE operator = $2 ORDER BY ends DESC LIMIT $3)",
			c.now.UnixNano(), l.Operator, maxLogins-1),
		c.exec("INSERT INTO logins VALUES ($1, $2, $3, $4, $5, $6)", l.ID, l.Operator, l.Role, l.Credential, c.now.Add(life).UnixNano(), strings.Join(l.Groups, " ")))
}

// Login returns a session, or nil if it has ended.
func (s *Store) Login(ctx context.Context, id string) (*Login, error) {
	found, err := database.Collect(ctx, s.db.Reader, func(row database.Row, into **Login) error {
		l := &Login{ID: id}
		*into = l
		var groups string
		err := row.Scan(&l.Operator, &l.Role, &l.Credential, &groups)
		l.Groups = strings.Fields(groups)
		return err
	}, "SELECT operator, role, credential, groups FROM logins WHERE id = $1 AND ends > $2", id, s.now().UnixNano())
	return cmp.Or(found...), err
}

// LogOut ends a session.
func (a Action) LogOut(id string) error { return a.c.exec("DELETE FROM logins WHERE id = $1", id) }

// AddTokenFile notes where operators' tokens are, so that every process keeps tools from them.
func (s *Store) AddTokenFile(ctx context.Context, path string) error {
	return s.write(ctx, true, func(c *change) error {
		return cmp.Or(c.announce("sources"), c.exec("INSERT INTO token_files SELECT $1 WHERE NOT EXISTS (SELECT 1 FROM token_files WHERE path = $1)", path))
	})
}

// TokenFiles returns those, sorted.
func (s *Store) TokenFiles(ctx context.Context) ([]string, error) {
	return database.Collect(ctx, s.db.Reader, database.Column[string], "SELECT path FROM token_files ORDER BY path")
}
