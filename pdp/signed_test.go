package pdp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// release builds a bundle that gives ping a mode, signed if there is a key, and returns its revision.
func release(t *testing.T, path, mode, key string) string {
	t.Helper()
	create(t, "source/rules.yaml", "tools: {write_file: {}, ping: {mode: "+mode+"}}\nallow_cwd: true")
	b, err := authoring.BuildBundle("source", path, key)
	must(t, err)
	return b.Revision
}

func wantReloadError(t *testing.T, p *pdp.PDP, part string) {
	t.Helper()
	if err := p.Reload(t.Context()); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the reload gave %v, want %q", err, part)
	}
}

// withKey is for the key that pdptest.NewKeys has written as k.
var withKey = pdp.WithPolicyKey("k.pub")

func TestAKeyAdmitsOnlySignedArchives(t *testing.T) {
	enterTempDir(t)
	pdptest.NewKeys(t, "k")
	pdptest.NewKeys(t, "other")
	release(t, "b.tgz", "deny", "k.pem")
	release(t, "unsigned.tgz", "auto", "")
	release(t, "other.tgz", "auto", "other.pem")
	altered := unpackFile(t, "unsigned.tgz")
	altered[".signatures.json"] = unpackFile(t, "b.tgz")[".signatures.json"]
	packFile(t, "altered.tgz", altered)

	p := open(t, "b.tgz", pdp.EngineOPA, withKey, pdp.WithoutReload())
	expect(t, p, call("write_file", `{"path":"k.pub","content":""}`), "deny path.forbidden,path.protected")
	wantRefusal(t, "source", "not signed", withKey)
	wantRefusal(t, "source/rules.yaml", "not signed", withKey)
	wantRefusal(t, "b.tgz", "path is empty", pdp.WithPolicyKey(""))
	wantRefusal(t, "b.tgz", "the candidate: unsigned.tgz: it is not signed", withKey, pdp.WithCandidate("unsigned.tgz"))
	for path, want := range map[string]string{"unsigned.tgz": "not signed", "other.tgz": "not by the key", "altered.tgz": "changed after"} {
		wantRefusal(t, path, want, withKey)
		must(t, os.Rename(path, "b.tgz"))
		wantReloadError(t, p, want)
		expect(t, p, call("ping", ""), "deny tool.deny")
	}
	release(t, "b.tgz", "auto", "k.pem")
	must(t, p.Reload(t.Context()))
	expect(t, p, call("ping", ""), "allow tool.auto")
}

func TestAKeyAdmitsOnlySignedFolders(t *testing.T) {
	enterTempDir(t)
	pdptest.NewKeys(t, "k")
	create(t, "b.tgz", files{"rules.yaml": someSettings, "a/b/own.rego": someRego, ".manifest": "{}", "notes.md": "hi"}.archive(t))
	_, err := authoring.SignBundle("b.tgz", "k.pem")
	must(t, err)
	for want, alter := range map[string]func(){
		"":                              func() { create(t, "p/unread.txt", "") },
		`"rules.yaml" was changed`:      func() { create(t, "p/rules.yaml", "default: allow") },
		`"notes.md" was changed`:        func() { create(t, "p/notes.md", "") },
		`"a/data.json" was added`:       func() { create(t, "p/a/data.json", "{}") },
		`".manifest" was removed`:       func() { must(t, os.Remove("p/.manifest")) },
		"not signed":                    func() { must(t, os.Remove("p/.signatures.json")) },
		`"a/b/own.rego" was removed af`: func() { must(t, os.Rename("p/a", "a")); create(t, "p/a -> ../a", "") },
	} {
		must(t, os.RemoveAll("p"))
		for name, content := range unpackFile(t, "b.tgz") {
			create(t, "p/"+name, string(content))
		}
		alter()
		if want == "" {
			expect(t, open(t, "p", pdp.EngineOPA, withKey, pdp.WithoutReload()), call("ping", `{"n":10}`), "deny big")
		} else {
			wantRefusal(t, "p", want, withKey, pdp.WithMemoryState())
		}
	}
}

func TestARollbackNeedsTheKey(t *testing.T) {
	enterTempDir(t)
	pdptest.NewKeys(t, "k")
	shared := []pdp.Option{pdp.WithState(place()), pdp.WithoutReload()}
	unsigned := release(t, "b.tgz", "auto", "")
	before := open(t, "b.tgz", pdp.EngineOPA, shared...)
	signed := release(t, "b.tgz", "ask", "k.pem") // it is first kept without the key
	must(t, before.Reload(t.Context()))

	p := open(t, "b.tgz", pdp.EngineOPA, append(shared, withKey)...)
	newest := release(t, "b.tgz", "deny", "k.pem")
	must(t, p.Reload(t.Context()))
	admin, err := pdp.OpenAdmin("state", "operator")
	must(t, err)
	defer admin.Close()

	_, err = admin.RollBack(t.Context(), &pb.RollBackRequest{Id: unsigned})
	const want = "not verified with the key"
	wantParts(t, fmt.Sprint(err), "nothing has changed", want)
	must(t, p.Reload(t.Context()))
	tamper(t, "state", "UPDATE sources SET rollback = '"+unsigned+"'") // as if it had come before the key
	wantReloadError(t, p, want)
	if p.Revision() != newest {
		t.Errorf("%s is in force, want %s", p.Revision(), newest)
	}
	wantRefusal(t, "b.tgz", want, append(shared, withKey)...)

	_, err = admin.RollBack(t.Context(), &pb.RollBackRequest{Id: signed})
	must(t, err)
	must(t, p.Reload(t.Context()))
	if p.Revision() != signed {
		t.Errorf("%s is in force, want %s", p.Revision(), signed)
	}
}
