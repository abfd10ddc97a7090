package policy

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/disk"
)

// covers tests a path as the library does, against a list of one entry.
func covers(t *testing.T, entry, path string, folds bool) bool {
	t.Helper()
	maker := folderMaker{disk: disk.New(), base: "/no-such/v1.0+[x]", home: "/no-such/home"}
	list, err := maker.list([]located{{text: entry}})
	if err != nil {
		t.Fatal(err)
	}
	key, pattern := disk.Key(path, folds), list.value().Field("pattern")
	return slices.ContainsFunc(list.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) ||
		pattern.Defined() && regexp.MustCompile(pattern.Str()).MatchString(key)
}

func TestEntries(t *testing.T) {
	for _, test := range []struct{ entry, in, out string }{
		{"/", "/ /a", ""},
		{"/**", "/ /a", ""},
		{"**", "/ /a", ""},
		{"/no-such/**/", "/no-such /no-such/a/b", "/no-such2"},
		{"~/*.txt", "/no-such/home/a.txt /no-such/home/.txt/b", "/no-such/home/a/b.txt /no-such/home/a.txt2"},
		{"*.txt", "/no-such/v1.0+[x]/a.txt", "/no-such/v1.00x/a.txt /a/no-such/v1.0+[x]/a.txt"},
		{"/no-such/**/b", "/no-such/b /no-such/x/y/b/c", "/no-such/xb"},
		{"**.pem", "/a.pem /a/b.pem", "/a.pem2 /apem"},
		{"**/a?", "/ab /x/aé", "/a /a/b /abc"},
		{"**/[a-c]", "/b", "/d /-"},
		{"**/a[!b]c", "/axc", "/abc /a/c"},
		{"**/{a,b{1,2}}.x", "/a.x /b2.x", "/b.x /a"},
		{`**/a\*,(b|c)`, "/a*,(b|c)", "/ax,(b|c) /a*,b"},
		{"/no-such/[id]", "/no-such/[id] /no-such/i", "/no-such/id"},
		{"**/cafe\u0301", "/caf\u00e9 /cafe\u0301", "/cafe"},
	} {
		for _, folds := range []bool{false, true} {
			for want, paths := range map[bool]string{true: test.in, false: test.out} {
				for path := range strings.FieldsSeq(paths) {
					if covers(t, test.entry, path, folds) != want {
						t.Errorf("%s covers %s (folding: %v): want %v", test.entry, path, folds, want)
					}
				}
			}
		}
	}
}

func TestCaseCountsWhereTheDiskHeedsIt(t *testing.T) {
	for entry, path := range map[string]string{
		"/no-such/Public":   "/no-such/public/a",
		"/no-such/*/Public": "/NO-SUCH/x/public",
		"**/Public":         "/a/public",
		"**.PEM":            "/a.pem",
		"**/.env":           "/a/.ENV",
		"/no-such/Été":      "/no-such/e\u0301TÉ",
	} {
		if covers(t, entry, path, false) || !covers(t, entry, path, true) {
			t.Errorf("%s must cover %s on a disk that ignores case, and only there", entry, path)
		}
	}
}
