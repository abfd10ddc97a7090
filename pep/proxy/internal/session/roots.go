package session

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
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
	r.asked[rpc.Key(id)] = own
	if r.heard == nil {
		r.heard = make(chan struct{})
	}
}

// answered looks at a response from the client, and reports whether it was meant
// for the proxy alone.
func (r *roots) answered(m rpc.Message) (own bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own, asked := r.asked[rpc.Key(m.ID)]
	if !asked {
		return false
	}
	delete(r.asked, rpc.Key(m.ID))
	r.first = firstFolder(m.Inner("result").Get("roots"))
	r.stale = false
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
func (r *roots) root(ctx context.Context, client func(rpc.Message), couldHoldPath bool) string {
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

func (r *roots) refresh(ctx context.Context, client func(rpc.Message)) {
	r.mu.Lock()
	var id rawjson.Value
	if r.stale && r.heard == nil {
		id = rpc.OwnID()
		r.open(id, true)
	}
	stale, heard := r.stale, r.heard
	r.mu.Unlock()
	if !stale {
		return
	}
	if id != nil {
		client(rpc.Newf(`"id":%s,"method":"roots/list"`, id))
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
