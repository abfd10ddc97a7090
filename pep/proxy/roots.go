package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/wire"
)

// rootsTime is how long a call waits for the client to name its roots.
const rootsTime = time.Second

// roots knows the folder that relative paths start from. It learns the client's
// roots by listening when the server asks for them, and otherwise asks itself.
type roots struct {
	fixed, fallback string

	mu      sync.Mutex
	offered bool            // the client has roots
	stale   bool            // and they are not known
	first   string          // as last heard
	asked   map[string]bool // open requests, to whether they are the proxy's own
	heard   chan struct{}   // closed by the next answer; nil if nobody has asked
}

func newRoots(fixed string, arguments []string) (*roots, error) {
	r := &roots{asked: map[string]bool{}}
	if fixed != "" {
		var err error
		if r.fixed, err = folder(fixed); err != nil {
			return nil, fmt.Errorf("the root: %w", err)
		}
	}
	for _, argument := range arguments {
		if path, err := folder(argument); err == nil && argument != "" {
			r.fallback = path
			break
		}
	}
	return r, nil
}

// folder expands ~ itself, since no shell reads a client's configuration.
func folder(path string) (string, error) {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = filepath.Join(home, path[1:])
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	return filepath.Abs(path)
}

func (r *roots) initialize(offered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offered, r.stale = offered, offered
}

func (r *roots) changed() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stale = r.offered
}

func (r *roots) askedByServer(id rawjson.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open(id, false)
}

func (r *roots) open(id rawjson.Value, own bool) {
	r.asked[key(id)] = own
	if r.heard == nil {
		r.heard = make(chan struct{})
	}
}

// answered looks at a response from the client, and reports whether it was meant
// for the proxy alone.
func (r *roots) answered(m message) (own bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own, asked := r.asked[key(m.id)]
	if !asked {
		return false
	}
	delete(r.asked, key(m.id))
	r.first, r.stale = firstFolder(m.Inner("result").Get("roots")), false
	if r.heard != nil {
		close(r.heard)
		r.heard = nil
	}
	return own
}

func firstFolder(list rawjson.Value) string {
	entries, _ := rawjson.ParseArray(list) // an error response names none
	for _, entry := range entries {
		root, _ := rawjson.ParseObject(entry)
		uri, _ := rawjson.Text(root.Get("uri"))
		u, err := url.Parse(uri)
		if err != nil || u.Scheme != "file" || u.Path == "" || u.Host != "" && u.Host != "localhost" {
			continue
		}
		path := filepath.FromSlash(u.Path)
		if filepath.VolumeName(path[1:]) != "" { // file:///C:/work
			path = path[1:]
		}
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return path
		}
	}
	return ""
}

// root returns the folder for a call, or "" for the guard's own. If the call
// could hold a path, it first waits for roots that the client has yet to name.
func (r *roots) root(ctx context.Context, client *writer, couldHoldPath bool) string {
	if r.fixed != "" {
		return r.fixed
	}
	if couldHoldPath {
		r.refresh(ctx, client)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.first, r.fallback)
}

func (r *roots) refresh(ctx context.Context, client *writer) {
	r.mu.Lock()
	var id rawjson.Value
	if r.stale && r.heard == nil {
		id = rawjson.Quote("interlock-" + wire.NewID(time.Now()))
		r.open(id, true)
	}
	stale, heard := r.stale, r.heard
	r.mu.Unlock()
	if !stale {
		return
	}
	if id != nil {
		client.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"roots/list"}`, id))
	}
	select {
	case <-heard:
	case <-ctx.Done():
	case <-time.After(rootsTime):
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stale = false // so that a silent client costs one wait, not one for each call
	}
}
