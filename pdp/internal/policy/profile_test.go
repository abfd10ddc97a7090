package policy

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/source"
)

func TestBuiltInProfilesParseAndDoNotClash(t *testing.T) {
	for name, lines := range profileLines() {
		profiles, err := parseProfiles(lines)
		if err != nil || profiles[0].mode == "" || strings.TrimSpace(name) != name {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestProfilesThatCouldFitOneToolClash(t *testing.T) {
	for takes, clashes := range map[[2]string]bool{{"a", "a"}: true, {"a", "b"}: true, {"a", "b, c"}: true, {"a, b", "a"}: false} {
		var lines []source.File
		for _, list := range takes {
			lines = append(lines, source.File{Name: "p.yaml", Text: "t: {mode: auto, takes: [" + list + "]}"})
		}
		if _, err := parseProfiles(lines); (err != nil) != clashes {
			t.Errorf("%q: got %v", takes, err)
		}
	}
}
