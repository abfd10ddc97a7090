package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
)

// A largeTree is a folder of empty files, with a policy that forbids the usual secrets.
type largeTree struct {
	testing.TB
	root, indexes string
	matchers      policy.Matchers
}

func (tree largeTree) must(err error) {
	tree.Helper()
	if err != nil {
		tree.Fatal(err)
	}
}

func (tree largeTree) create(name string) {
	tree.must(os.MkdirAll(filepath.Dir(filepath.Join(tree.root, name)), 0o755))
	tree.must(os.WriteFile(filepath.Join(tree.root, name), nil, 0o644))
}

func newLargeTree(tb testing.TB, files int) largeTree {
	tb.Helper()
	tree := largeTree{TB: tb, root: new(disk.View).Physical(tb.TempDir()), indexes: filepath.Join(tb.TempDir(), "indexes")}
	for i := range files {
		tree.create(fmt.Sprintf("lib%d/part%d/file-%d.js", i/100, i/10%10, i))
	}
	settings := filepath.Join(tb.TempDir(), "rules.yaml")
	tree.must(os.WriteFile(settings, []byte("forbidden_dirs: [$secrets]"), 0o644))
	read, err := source.Read(&settings)
	tree.must(err)
	p, err := policy.Check(read)
	tree.must(err)
	tree.matchers = p.Matchers
	time.Sleep(100 * time.Millisecond) // no index holds a folder that has only just changed
	return tree
}

// search is a call in a new process. It also returns how many entries that had to read.
func (tree largeTree) search(indexes string) (found []string, read int) {
	d := disk.New()
	d.Indexes = indexes
	g := gathering{Gatherer: &Gatherer{Environment: Environment{Matchers: tree.matchers}}, Scene: Scene{Disk: disk.View{Disk: d}}}
	p := g.resolve(&policy.Arg{Role: policy.Search}, tree.root)
	for _, h := range g.forbiddenBelow(&p) {
		found = append(found, h.Relative)
	}
	if p.incomplete {
		tree.Error("the search is incomplete")
	}
	return found, g.searched
}

func TestAnIndexMissesNothingNew(t *testing.T) {
	tree := newLargeTree(t, 6000)
	at := func(name string) string { return filepath.Join(tree.root, name) }
	expect := func(step string, want ...string) {
		t.Helper()
		if found, _ := tree.search(tree.indexes); !slices.Equal(found, want) {
			t.Errorf("%s: found %q, want %q", step, found, want)
		}
	}
	expect("at first")
	kept, _ := filepath.Glob(filepath.Join(tree.indexes, "*"))
	if len(kept) == 0 {
		t.Skip("no index is kept on this file system")
	}
	if _, read := tree.search(tree.indexes); read > 100 {
		t.Errorf("with an index, %d entries were read", read)
	}

	before, err := os.Stat(at("lib7/part3"))
	tree.must(err)
	tree.create("lib7/part3/.env")
	tree.must(os.Chtimes(at("lib7/part3"), before.ModTime(), before.ModTime()))
	time.Sleep(100 * time.Millisecond)
	expect("a new file, with its folder's time set back", "lib7/part3/.env")

	tree.must(os.Rename(at("lib8"), at("old")))
	tree.must(os.Rename(at("lib7"), at("lib8")))
	tree.create("lib9/part0/new/a.pem")
	expect("a folder in the place of another, and a new one", "lib8/part3/.env", "lib9/part0/new/a.pem")

	tree.must(os.Truncate(kept[0], 1000))
	tree.must(os.Remove(at("lib8/part3/.env")))
	expect("a damaged index", "lib9/part0/new/a.pem")
}

// BenchmarkSearch reports how many times faster a search is with an index than without.
func BenchmarkSearch(b *testing.B) {
	tree := newLargeTree(b, 50_000)
	tree.search(tree.indexes)
	var without, with time.Duration
	for b.Loop() {
		start := time.Now()
		tree.search("")
		between := time.Now()
		tree.search(tree.indexes)
		without += between.Sub(start)
		with += time.Since(between)
	}
	b.ReportMetric(float64(without)/float64(with), "times-faster")
}
