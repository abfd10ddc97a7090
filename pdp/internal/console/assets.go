package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

//go:embed web
var web embed.FS

// contentType does not ask the system, whose table may call a script plain text.
func contentType(name string) string {
	return map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}[path.Ext(name)]
}

// version names the files by their content, so that a browser can keep them.
var version = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(web, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		content, _ := web.ReadFile(name)
		fmt.Fprintf(hash, "%s %d\n%s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

// servePage and serveAsset need no login: these files are the same for everyone, and hold no data.
func servePage(w http.ResponseWriter, _ *http.Request) {
	page, _ := web.ReadFile("web/index.html")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(bytes.ReplaceAll(page, []byte("/VERSION/"), []byte("/"+version()+"/"))) // it fails only if the browser has left
}

// serveAsset also answers for another version, whose page may be from another replica.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := web.ReadFile("web/" + name)
	if err != nil || contentType(name) == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentType(name))
	if r.PathValue("version") == version() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	_, _ = w.Write(content)
}
