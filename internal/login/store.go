// Package login signs in to hosted MCP servers by OAuth, and keeps their tokens fresh.
//
// A login is for one server's URL and one caller. Its access token goes only to that server, and
// its other secrets only to the endpoints that were found when it was made. No error quotes a secret.
package login

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// A Store is a folder with a file for each login. Any number of processes may share it.
type Store string

// UsersStore returns the one in the folder that every policy hides from tools. Only the home folder
// chooses it, since a client need not pass other variables on to a proxy.
func UsersStore() (Store, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return "", errors.New("$HOME must name your home folder, where logins are kept")
	}
	return Store(filepath.Join(home, ".local", "state", "interlock", "logins")), nil
}

// An Account is a caller at a server. The anonymous caller is "".
type Account struct {
	URL    string `json:"url"`
	Caller string `json:"caller,omitempty"`
}

// NewAccount fails for a server that a token cannot safely be sent to.
func NewAccount(address, caller string) (Account, error) {
	u, err := parse(address)
	if err != nil {
		return Account{}, fmt.Errorf("the server's URL %w", err)
	}
	return Account{u.String(), caller}, nil
}

// ID stands for the account where its URL must not be shown.
func (a Account) ID() string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(a.URL+"\x00"+a.Caller)))
}

// Host returns the part of the URL that holds no key.
func (a Account) Host() string {
	_, rest, _ := strings.Cut(a.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// Server returns the URL, or only the host if the rest may hold a key, or mean something to a shell.
func (a Account) Server() string {
	if regexp.MustCompile(`^https?://[a-z0-9.:-]+(/[a-z._-]{0,15}\d?)*$`).MatchString(a.URL) {
		return a.URL
	}
	return a.Host()
}

// Command returns the one that signs in, in words that hold no key and mean nothing to a shell.
func (a Account) Command() string {
	const command = "interlock login "
	plainCaller := regexp.MustCompile(`^(\w[\w.-]*)?$`)
	switch {
	case a.Server() != a.URL || !plainCaller.MatchString(a.Caller):
		return command + a.ID()
	case a.Caller != "":
		return command + "--principal " + a.Caller + " " + a.URL
	default:
		return command + a.URL
	}
}

// A record is an account's file. One without a Client only tells what the server has asked a proxy for.
type record struct {
	Account
	Wanted *challenge `json:"wanted,omitempty"`

	Since     time.Time `json:"since,omitzero"`
	Client    Client    `json:"client,omitzero"`
	Endpoints endpoints `json:"endpoints,omitzero"`
	Resource  string    `json:"resource,omitempty"`
	Scopes    []string  `json:"scopes,omitempty"` // that were asked for
	Tokens    tokens    `json:"tokens,omitzero"`
}

func (s Store) path(id string) string { return filepath.Join(string(s), id+".json") }

func (s Store) readFile(path string) (r record, err error) {
	text, err := robustio.ReadFile(path)
	if err != nil {
		return record{}, err
	}
	if json.Unmarshal(text, &r) != nil || s.path(r.ID()) != path {
		return record{}, fmt.Errorf("%s is damaged", path)
	}
	return r, nil
}

// read returns an empty record if the account has none, and also with an error.
func (s Store) read(a Account) (record, error) {
	r, err := s.readFile(s.path(a.ID()))
	r.Account = a
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	return r, err
}

// write needs the account's lock. A reader sees the old record or the new one. On Windows each must wait for the other.
func (s Store) write(r record) error {
	path := s.path(r.ID())
	f, err := os.CreateTemp(string(s), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(json.NewEncoder(f).Encode(r), f.Sync(), f.Close()); err != nil {
		return err
	}
	return robustio.Rename(f.Name(), path)
}

// lock keeps other processes and goroutines from changing an account's record.
func (s Store) lock(ctx context.Context, a Account) (unlock func(), err error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime*3/2)
	defer cancel()
	file := flock.New(filepath.Join(string(s), a.ID()+".lock"))
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", file.Path(), err)
	}
	return func() { _ = file.Unlock() }, nil // the end of the process frees it too
}

// A Status is what may be shown of a record.
type Status struct {
	Account
	// Lacking says that the login has ended, or that the server has asked a proxy for another.
	Lacking bool
	Scopes  []string
}

// List returns every account that has a record. It goes on past a file that it cannot read.
func (s Store) List() (all []Status, err error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		r, unread := s.readFile(filepath.Join(string(s), entry.Name()))
		err = errors.Join(err, unread)
		if unread == nil {
			all = append(all, Status{r.Account, r.Tokens.Access == "" || r.Wanted != nil, r.Scopes})
		}
	}
	return all, err
}

// Find returns the account that has an ID, or else that of a caller at a URL.
func (s Store) Find(idOrURL, caller string) (Account, error) {
	if !regexp.MustCompile(`^[0-9a-f]{20}$`).MatchString(idOrURL) {
		return NewAccount(idOrURL, caller)
	}
	r, err := s.readFile(s.path(idOrURL))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Account{}, fmt.Errorf("no login in %s has that ID: run this as the user that runs the proxy, or give the server's URL", s)
	case err == nil && caller != "" && caller != r.Caller:
		return Account{}, errors.New("that ID is another caller's")
	}
	return r.Account, err
}

// ErrNoLogin is the error for an account that has none.
var ErrNoLogin = errors.New("there is no login")

// Forget removes a login, and then asks its authorization server to revoke it. Unrevoked is why that failed.
func (s Store) Forget(ctx context.Context, a Account) (unrevoked, err error) {
	if _, err := os.Stat(s.path(a.ID())); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoLogin
	}
	unlock, err := s.lock(ctx, a)
	if err != nil {
		return nil, err
	}
	r, unread := s.read(a)
	err = os.Remove(s.path(a.ID()))
	unlock()
	switch {
	case err != nil || unread != nil:
		return unread, err
	case r.Client.ID == "":
		return nil, ErrNoLogin
	}
	return r.revoke(ctx), nil
}
