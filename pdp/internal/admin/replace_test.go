package admin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, dir string) (files []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			text, errRead := os.ReadFile(filepath.Join(dir, name))
			files, err = append(files, name+"="+string(text)), errRead
		}
		return err
	}))
	return files
}

func TestReplaceMakesAllEditsOrNone(t *testing.T) {
	const old, next = "[a=old b=old]", "[a=new sub/c=new]"
	pass, fail := func() error { return nil }, func() error { return errors.New("refused") }
	for name, c := range map[string]struct {
		prepare       func(dir, outside string) error
		before, after func() error
		want, refusal string
	}{
		"all is well":         {nil, pass, pass, next, ""},
		"the source moved on": {nil, fail, pass, old, "refused"},
		"it reads back wrong": {nil, pass, fail, old, "refused"},
		"a link leads out":    {func(dir, outside string) error { return os.Symlink(outside, dir+"/sub") }, pass, pass, old, "escapes"},
		"another publishes":   {func(dir, _ string) error { return os.Mkdir(dir+"/"+staging, 0o700) }, pass, pass, old, "another draft"},
		"another has crashed": {func(dir, _ string) error {
			return errors.Join(os.Mkdir(dir+"/"+staging, 0o700), os.Chtimes(dir+"/"+staging, time.Time{}, time.Now().Add(-time.Hour)))
		}, pass, pass, next, ""},
	} {
		dir, outside := t.TempDir(), t.TempDir()
		must(t, errors.Join(os.WriteFile(dir+"/a", []byte("old"), 0o600), os.WriteFile(dir+"/b", []byte("old"), 0o600)))
		if c.prepare != nil {
			must(t, c.prepare(dir, outside))
		}
		err := replace(dir, map[string]*string{"a": new("new"), "b": nil, "sub/c": new("new")}, c.before, c.after)
		if got := fmt.Sprint(contents(t, dir)); got != c.want || contents(t, outside) != nil || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %s and %v, want %s and %q", name, got, err, c.want, c.refusal)
		}
		if info, err := os.Stat(dir + "/a"); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: the file has lost its mode: %v, %v", name, info, err)
		}
	}
}
