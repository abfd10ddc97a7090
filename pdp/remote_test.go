package pdp_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A bundleServer serves b.tgz in the working folder, to the holder of a token.
type bundleServer struct {
	*httptest.Server
	asked, sent atomic.Int64
	instead     atomic.Pointer[http.HandlerFunc]
}

func serveBundle(t *testing.T) *bundleServer {
	t.Helper()
	path, s := filepath.Join(enterTempDir(t), "b.tgz"), new(bundleServer)
	t.Setenv("INTERLOCK_BUNDLE_TOKEN", "hush-token\n")
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.asked.Add(1)
		packed, _ := os.ReadFile(path)
		switch etag, instead := fmt.Sprintf(`"%x"`, sha256.Sum256(packed)), s.instead.Load(); {
		case instead != nil:
			(*instead)(w, r)
		case r.Header.Get("Authorization") != "Bearer hush-token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Header.Get("If-None-Match") == etag:
			w.WriteHeader(http.StatusNotModified)
		default:
			s.sent.Add(1)
			w.Header().Set("ETag", etag)
			_, _ = w.Write(packed)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *bundleServer) answer(instead http.HandlerFunc) { s.instead.Store(&instead) }

// atOnce makes each start ask the server, and nothing else.
func atOnce(more ...pdp.Option) []pdp.Option {
	return append([]pdp.Option{pdp.WithState(place()), pdp.WithoutReload(), pdp.WithPollInterval(0)}, more...)
}

func TestAURLIsPolled(t *testing.T) {
	s := serveBundle(t)
	release(t, "b.tgz", "auto", "")
	p := open(t, s.URL, pdp.EngineOPA, pdp.WithPollInterval(10*time.Millisecond))
	expect(t, p, call("ping", ""), "allow tool.auto")
	next := release(t, "b.tgz", "deny", "")
	for deadline := time.Now().Add(time.Minute); p.Revision() != next && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	expect(t, p, call("ping", ""), "deny tool.deny")
	if s.sent.Load() != 2 {
		t.Errorf("%d requests got %d archives, want 2", s.asked.Load(), s.sent.Load())
	}
	if _, err := os.Stat("home"); err == nil {
		t.Error("a state in memory has written to the disk")
	}
}

func TestTheLastGoodCopyStandsIn(t *testing.T) {
	s := serveBundle(t)
	pdptest.NewKeys(t, "k")
	var log bytes.Buffer
	url, options := s.URL+"/b.tgz?sig=hush-query", atOnce(withKey, pdp.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	start := func() *pdp.PDP {
		p, err := pdp.Open(url, options...)
		must(t, err)
		expect(t, p, call("ping", ""), "deny tool.deny")
		return p
	}
	good := release(t, "b.tgz", "deny", "k.pem")
	p := start()
	release(t, "b.tgz", "auto", "")
	wantReloadError(t, p, "not signed")
	must(t, start().Close())

	// It is signed, but does not load without its channel's address.
	create(t, "b.tgz", files{"rules.yaml": "notify: {channels: [slack]}"}.archive(t))
	t.Setenv("INTERLOCK_SLACK_URL", "")
	_, err := authoring.SignBundle("b.tgz", "k.pem")
	must(t, err)
	wantReloadError(t, p, "INTERLOCK_SLACK_URL")
	must(t, start().Close())

	s.Close()
	wantReloadError(t, p, "refused")
	must(t, start().Close())
	must(t, p.Close())

	admin, err := pdp.OpenAdmin("state", "operator")
	must(t, err)
	defer admin.Close()
	all := records(t, admin, new(pb.ListAuditRequest))
	events := story(slices.DeleteFunc(slices.Clone(all), func(r *pb.AuditRecord) bool { return r.GetKind() != "policy" }))
	slices.Sort(events)
	if strings.Join(events, " ") != "refuse refuse refuse refuse refuse stale stale" {
		t.Errorf("the audit log has %v", events)
	}
	kept, err := admin.ListRevisions(t.Context(), new(pb.ListRevisionsRequest))
	must(t, err)
	if r := kept.GetRevisions(); len(r) != 1 || r[0].GetId() != good || !strings.HasPrefix(r[0].GetSource(), s.URL+"/b.tgz") {
		t.Errorf("the revisions are %v", r)
	}
	if shown := fmt.Sprint(&log, all, kept); strings.Contains(shown, "hush") || strings.Count(log.String(), "level=ERROR") != len(events) {
		t.Errorf("want an error for each event, and no secret: %s", shown)
	}

	copies, err := filepath.Glob("state/bundles/*.tar.gz")
	must(t, err)
	release(t, copies[0], "auto", "")
	wantRefusal(t, url, "is refused: "+s.URL, options...)
	must(t, os.Remove(copies[0]))
	wantRefusal(t, url, "no earlier copy", options...)
}

func TestShortRunsShareOneRequest(t *testing.T) {
	s := serveBundle(t)
	release(t, "b.tgz", "auto", "")
	hourly := atOnce(pdp.WithPollInterval(time.Hour))
	open(t, s.URL, pdp.EngineOPA, hourly...)
	open(t, s.URL, pdp.EngineOPA, hourly...)
	open(t, s.URL, pdp.EngineOPA, atOnce()...)
	if s.asked.Load() != 2 || s.sent.Load() != 1 {
		t.Errorf("%d requests got %d archives, want 2 and 1", s.asked.Load(), s.sent.Load())
	}

	notes, err := filepath.Glob("state/bundles/*.etag")
	must(t, err)
	must(t, os.Chtimes(notes[0], time.Time{}, time.Now().Add(-2*time.Hour)))
	s.answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for range 2 {
		expect(t, open(t, s.URL, pdp.EngineOPA, hourly...), call("ping", ""), "allow tool.auto")
	}
	if s.asked.Load() > 3 {
		t.Errorf("a silent server was asked %d times", s.asked.Load()-2)
	}
}

func TestAURLRollsBackAndIsACandidate(t *testing.T) {
	s := serveBundle(t)
	first := release(t, "b.tgz", "auto", "")
	p := open(t, s.URL, pdp.EngineOPA, atOnce(pdp.WithCandidate(s.URL+"/next"))...)
	release(t, "b.tgz", "deny", "")
	must(t, p.Reload(t.Context()))
	expect(t, p, call("ping", ""), "deny tool.deny")
	admin, err := pdp.OpenAdmin("state", "operator")
	must(t, err)
	defer admin.Close()
	_, err = admin.RollBack(t.Context(), &pb.RollBackRequest{Id: first, Source: s.URL})
	must(t, err)
	s.Close()
	expect(t, open(t, s.URL, pdp.EngineOPA, atOnce(pdp.WithCandidate(s.URL+"/next"))...), call("ping", ""), "allow tool.auto")
}

func TestTheTokenFollowsNoRedirect(t *testing.T) {
	s := serveBundle(t)
	release(t, "b.tgz", "auto", "")
	var headers atomic.Value
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers.Store(fmt.Sprint(r.Header))
		w.Header().Set("Content-Encoding", "gzip") // as some object stores label an archive
		packed, _ := os.ReadFile("b.tgz")
		_, _ = w.Write(packed)
	}))
	defer elsewhere.Close()
	s.answer(http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP)
	expect(t, open(t, s.URL+"?hush", pdp.EngineOPA), call("ping", ""), "allow tool.auto")
	if got := headers.Load().(string); strings.Contains(got, "hush") {
		t.Errorf("the other server got %s", got)
	}
}

func TestURLsThatAreRefused(t *testing.T) {
	s := serveBundle(t)
	memory := pdp.WithMemoryState()
	wantRefusal(t, strings.Replace(s.URL, "//", "//user:hush@", 1), "no user or password", memory)
	wantRefusal(t, strings.Replace(s.URL, "http", "ftp", 1), "must be like", memory)
	wantRefusal(t, s.URL, "above zero", memory, pdp.WithPollInterval(0))
	for want, content := range map[string]string{
		"no .tar.gz":      "<html>Sign in</html>",
		"policy is empty": files{"patch.json": `{"data": []}`}.archive(t),
		"rules.yaml:1:":   files{"rules.yaml": "forbidden_dirs: [./private]"}.archive(t),
		"has no folder":   files{"rules.yaml": `forbidden_dirs: ["*.pem"]`}.archive(t),
		"larger than 64":  strings.Repeat("x", 64<<20+1),
	} {
		create(t, "b.tgz", content)
		wantRefusal(t, s.URL, want, memory)
	}
	t.Setenv("INTERLOCK_BUNDLE_TOKEN", "")
	wantRefusal(t, s.URL, "401 Unauthorized: check INTERLOCK_BUNDLE_TOKEN", memory)
}
