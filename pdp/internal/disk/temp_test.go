//go:build unix

package disk

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestScratch(t *testing.T) {
	temp := new(View).Physical(t.TempDir())
	at := func(name string) string { return filepath.Join(temp, name) }
	defer syscall.Umask(syscall.Umask(0o022))
	if err := errors.Join(
		os.MkdirAll(at("work"), 0o755), os.MkdirAll(at("clones/a/.git"), 0o755), os.Mkdir(at("private"), 0o700),
		os.WriteFile(at("out.txt"), nil, 0o644), os.WriteFile(at("ticket"), nil, 0o600), syscall.Mkfifo(at("pipe"), 0o644),
		os.WriteFile(at("linked"), nil, 0o644), os.Link(at("linked"), at("work/linked")),
	); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path, project string
		want          bool
	}{
		{"out.txt", "/app", true}, {"new/a", "/app", true}, {"work/a", "/app", true},
		{".", "/app", false}, {"ticket", "/app", false}, {"private/a", "/app", false}, {"pipe", "/app", false},
		{"linked", "/app", false}, {"clones/a/b", "/app", false},
		{"out.txt", at("box/app"), true}, {"new/a", at("box/app"), true},
		{"box/other/a", at("box/app"), false}, {"work/a", at("box/app"), false}, {"new/a", at("app"), false}, {"out.txt", temp, false},
	} {
		if got := isScratch(at(c.path), temp, []string{c.project}); got != c.want {
			t.Errorf("%s, with the project in %s: got %t", c.path, c.project, got)
		}
	}
}
