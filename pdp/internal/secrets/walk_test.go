package secrets

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnOpenDatabaseIsNotRead(t *testing.T) {
	folder := t.TempDir()
	opened := map[string]bool{"state.db": false, "state.db-wal": false, "state.db-shm": false, "passwords.db": true}
	for name := range opened {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range opened {
		w := &walk{seen: map[string]bool{}}
		w.file(filepath.Join(folder, name))
		if got := w.files == 1; got != want {
			t.Errorf("%s: opened is %v, want %v", name, got, want)
		}
	}
}
