package pgtest

import (
	"errors"
	"os"
	"sync"
	"testing"
)

// Own returns a server for one test to harm.
func Own(t *testing.T, settings ...string) *Server {
	t.Helper()
	s, err := New(append(settings, "fsync=off")...)
	require(t, err)
	t.Cleanup(func() { require(t, s.Close()) })
	return s
}

// require skips a test that lacks PostgreSQL, unless INTERLOCK_TEST_ALL is set.
func require(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && os.Getenv("INTERLOCK_TEST_ALL") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

var (
	started *Server
	shared  = sync.OnceValues(func() (_ *Server, err error) {
		started, err = New("fsync=off", "max_connections=300")
		return started, err
	})
)

// Stop ends the server that a package's tests share. Its TestMain must defer it.
func Stop() {
	if started != nil {
		_ = started.Close() // there is no test left to fail
	}
}

// URL returns that of a new database on the shared server.
func URL(t *testing.T) string {
	t.Helper()
	s, err := shared()
	require(t, err)
	place, err := s.Database()
	require(t, err)
	return place
}

// Stores runs a test on a new folder, and on a new database.
func Stores(t *testing.T, test func(t *testing.T, place string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("postgres", func(t *testing.T) { test(t, URL(t)) })
}
