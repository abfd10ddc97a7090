package pdp_test

import (
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/pdp"
)

// Each folder has what `interlock bundle build` made of one policy at a release. Never
// build them again: add a folder.
func TestBundlesOfEarlierReleasesOpen(t *testing.T) {
	releases, err := filepath.Glob("testdata/released/*/signed.tar.gz")
	if err != nil || len(releases) == 0 {
		t.Fatalf("got %v, %v", releases, err)
	}
	for _, signed := range releases {
		folder := filepath.Dir(signed)
		unsigned, key := filepath.Join(folder, "unsigned.tar.gz"), pdp.WithPolicyKey(filepath.Join(folder, "public.pem"))
		for _, p := range []*pdp.PDP{open(t, unsigned, pdp.EngineCompiled), open(t, signed, pdp.EngineCompiled, key)} {
			expect(t, p, call("read_file", `{"path":"/srv/stored/a"}`), "allow tool.auto")
			expect(t, p, call("read_file", `{"path":"/srv/stored/.env"}`), "deny path.forbidden")
			expect(t, p, call("refund", `{"amount":501}`), "deny refund.limit")
			expect(t, p, call("refund", `{"amount":500}`), "allow tool.auto")
			expect(t, p, call("refund", `{"amount":500}`), "deny rate.limit")
			expect(t, p, call("launch", ""), "ask tool.ask")
		}
		if p, err := pdp.Open(unsigned, key, pdp.WithMemoryState()); err == nil {
			must(t, p.Close())
			t.Errorf("%s passes for signed", unsigned)
		}
	}
}
