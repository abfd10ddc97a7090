package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// tempDir returns a new folder that holds empty/ and work/notes.txt.
func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(os.Mkdir(dir+"/empty", 0o755), os.Mkdir(dir+"/work", 0o755), os.WriteFile(dir+"/work/notes.txt", nil, 0o644))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFolding(t *testing.T) {
	dir := tempDir(t)
	for folds, lstat := range map[bool]func(string) (fs.FileInfo, error){
		true: func(path string) (fs.FileInfo, error) {
			if below, ok := strings.CutPrefix(path, dir); ok {
				path = dir + strings.ToLower(below)
			}
			return os.Lstat(path)
		},
		false: func(path string) (fs.FileInfo, error) {
			if below, ok := strings.CutPrefix(path, dir); ok && below != strings.ToLower(below) {
				return nil, fs.ErrNotExist
			}
			return os.Lstat(path)
		},
	} {
		// An empty folder tells nothing, so its parent is asked.
		for path, exists := range map[string]bool{"/work/notes.txt": true, "/work/NOTES.TXT": folds, "/empty/new": false} {
			place, err := (&Disk{lstat: lstat}).Resolve(dir + path)
			if err != nil || place.Folds != folds || place.Exists != exists {
				t.Errorf("%s: got %+v, %v; want Folds %v and Exists %v", path, place, err, folds, exists)
			}
		}
	}
}

func TestAnUnreadableFolderIsAnError(t *testing.T) {
	dir := tempDir(t)
	d := &Disk{lstat: func(path string) (fs.FileInfo, error) {
		if strings.HasPrefix(path, dir+"/work/") {
			return nil, fs.ErrPermission
		}
		return os.Lstat(path)
	}}
	if place, err := d.Resolve(dir + "/work/notes.txt"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %+v, %v", place, err)
	}
	if _, complete := below(dir+"/gone", 10); complete {
		t.Error("a walk that read nothing is complete")
	}
}

func TestANameTakesItsStoredForm(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a disk that keeps Unicode forms apart")
	}
	const composed, decomposed, mixed = "\u00e9\u00e9", "e\u0301e\u0301", "\u00e9e\u0301"
	dir := tempDir(t) + "/"
	if err := os.Mkdir(dir+composed, 0o755); err != nil {
		t.Fatal(err)
	}
	if place, err := New().Resolve(dir + mixed + "/new"); err != nil || place.Path != dir+composed+"/new" || place.Real != place.Path {
		t.Errorf("got %+q, %v", place.Path, err)
	}
	if err := os.Mkdir(dir+decomposed, 0o755); err != nil {
		t.Fatal(err)
	}
	if place, err := New().Resolve(dir + mixed); err == nil {
		t.Errorf("a name that two entries read as leads to %+q", place.Real)
	}
}

func TestLinksThatDependOnTheProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	if place, err := New().Resolve("/proc/self/cwd/a"); err == nil {
		t.Errorf("got %+v", place)
	}
}

func TestShortcutAgreesWithTheWalk(t *testing.T) {
	dir := tempDir(t)
	err := errors.Join(os.Symlink("work", dir+"/link"), os.Symlink("gone", dir+"/dangling"), os.Symlink("../empty", dir+"/work/link"),
		os.Symlink("loop", dir+"/loop"), os.Mkdir(dir+"/work/e\u0301", 0o755))
	if err != nil {
		t.Fatal(err)
	}
	names := []string{"", "work", "link", "dangling", "loop", "notes.txt", "new", "\u00e9", "e\u0301"}
	quick, slow := New(), &Disk{lstat: os.Lstat}
	for i := range len(names) * len(names) * len(names) {
		path := filepath.Join(dir, names[i%len(names)], names[i/len(names)%len(names)], names[i/len(names)/len(names)])
		got, gotErr := quick.Resolve(path)
		if want, wantErr := slow.Resolve(path); got != want || (gotErr == nil) != (wantErr == nil) {
			t.Errorf("%s: got %+v, %v; want %+v, %v", path, got, gotErr, want, wantErr)
		}
	}
}
