// Package ticket passes a little from one process to a later one: from a hook before a tool to
// the hook after it, or to the proxy that the call reaches next.
package ticket

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A Box is a folder of tickets that no guarded tool can reach. The empty Box keeps none.
type Box string

// lifetime allows for a person who is slow to answer, and for a long command.
const lifetime = time.Hour

func (b Box) path(key []string) string {
	return filepath.Join(string(b), fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", key))))
}

// Put replaces any ticket with that key.
func (b Box) Put(content any, key ...string) error {
	text, err := json.Marshal(content)
	if err != nil || b == "" {
		return err
	}
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return err
	}
	return os.WriteFile(b.path(key), text, 0o600)
}

// Take reads a ticket, and reports whether there was one. Of several who take it, one gets it.
func (b Box) Take(content any, key ...string) bool {
	if b == "" {
		return false
	}
	path := b.path(key)
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && os.Remove(path) == nil && time.Since(info.ModTime()) < lifetime && json.Unmarshal(text, content) == nil
}

// Sweep removes the tickets that nobody took in time.
func (b Box) Sweep() {
	entries, _ := os.ReadDir(string(b)) // what stays is swept later
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(string(b), entry.Name()))
		}
	}
}
