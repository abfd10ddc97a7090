package state

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"
)

func TestPinsAreBounded(t *testing.T) {
	var ahead atomic.Int64
	s, err := OpenAt("", slog.New(slog.DiscardHandler), func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) })
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	pins := func(server, tool string) bool {
		t.Helper()
		found, err := s.Compare(t.Context(), Source{Server: server}, []Definition{{Tool: tool, Text: func() string { return "{}" }}})
		if err != nil || found[0].Pinned == found[0].NoRoom {
			t.Fatalf("got %+v, %v", found, err)
		}
		return found[0].Pinned
	}
	pins("a", "large")
	if err := s.write(t.Context(), false, func(c *change) error { return c.exec("UPDATE definitions SET size = ?", maxServerDefinitionBytes) }); err != nil {
		t.Fatal(err)
	}
	if pins("a", "more") || !pins("b", "more") {
		t.Error("a server must fill its own room alone")
	}
	if ahead.Store(int64(pinLife + time.Hour)); !pins("a", "more") {
		t.Error("an unused pin did not make room")
	}
}
