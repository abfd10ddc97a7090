package policy

import (
	"testing"

	"github.com/interlock/interlock/pdp/internal/disk"
)

// FuzzAutomaton holds it against package regexp, for the secret files and one more glob.
func FuzzAutomaton(f *testing.F) {
	for _, name := range []string{".env", ".env.qa", ".envoy", "a.pem.1", "a.pem1", "id_rsa", "id_rsa.pub", "main.go", "é.key", "a\nb.key", "", "x7z"} {
		f.Add("?[0-9]{y,z}", name)
	}
	f.Fuzz(func(t *testing.T, glob, name string) {
		l, err := (&folderMaker{disk: disk.New()}).list([]located{{text: secretsEntry}, {text: "**/" + glob}})
		if err != nil {
			return
		}
		folders := l.matcher()
		if got, isSure := newAutomaton(folders.lastNames).match(name); isSure && got != folders.MayEndIn(name) {
			t.Errorf("%q, %q: got %t", glob, name, got)
		}
	})
}
