package authoring_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The sandbox's list of secret files is written apart from $secrets, and must agree with it.
func TestFileRulesAgreeWithThePolicy(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(policy, []byte("allowed_dirs: [/]\nforbidden_dirs: [$secrets]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	summary, err := authoring.Summarize(policy)
	if err != nil || len(summary.Files.Forbidden) == 0 || len(summary.Files.Exceptions) == 0 {
		t.Fatalf("got %v and %v", summary, err)
	}
	class := regexp.MustCompile(`\[(.)[^\]]*\]`)
	for effect, globs := range map[string][]string{"deny": slices.Concat(summary.Files.Forbidden, summary.Files.Exact), "allow": summary.Files.Exceptions} {
		for _, glob := range globs {
			path := strings.NewReplacer("**", "/project", "*", "").Replace(class.ReplaceAllString(glob, "$1"))
			call := &pb.DecideRequest{Tool: "read_file", ArgsJson: `{"path":"` + path + `"}`}
			if x, err := authoring.Explain(t.Context(), call, authoring.ExplainOptions{Policy: policy}); err != nil || x.Decision.Effect != effect {
				t.Errorf("%s, for %s: got %v and %v, want %s", path, glob, x, err, effect)
			}
		}
	}
}
