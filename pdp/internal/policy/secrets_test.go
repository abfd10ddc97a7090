package policy

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/disk"
)

// What the secret files mean to the rules is tested in pdp/testdata/secrets.txtar.

func TestBadExceptions(t *testing.T) {
	for entries, want := range map[string]string{
		"**/*.pem,!./testdata": "only takes files out of $secrets",
		"$secrets,!":           "right after the !",
		"$secrets,! a":         "right after the !",
		"$secrets,!$secrets":   "only ~ is expanded",
		"$secret":              "built-in lists are $secrets",
	} {
		var list []located
		for entry := range strings.SplitSeq(entries, ",") {
			list = append(list, located{text: entry})
		}
		maker := folderMaker{disk: disk.New(), base: "/no-such"}
		if _, err := maker.list(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", entries, err, want)
		}
	}
}

func TestOnlyARelativeExceptionTiesSecretsToAFolder(t *testing.T) {
	for exception, want := range map[string]string{"!**/testdata": "", "!~/a": "", "!./a": "!./a"} {
		s := Settings{forbiddenDirs: []located{{text: secretsEntry}, {text: exception}}}
		if got := s.RelativeFolder(); got != want {
			t.Errorf("with %s, got %q, want %q", exception, got, want)
		}
	}
}
