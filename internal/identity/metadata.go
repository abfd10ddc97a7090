package identity

import (
	"encoding/json"
	"net/http"
	"strings"
)

// metadataPath comes before a resource's own path, by RFC 9728.
const metadataPath = "/.well-known/oauth-protected-resource"

// serveMetadata tells a client where to get a token. Clients check that the
// resource is the URL that they were given.
func (d *Door) serveMetadata(w http.ResponseWriter, r *http.Request) {
	switch {
	case d.issuer == nil:
		http.Error(w, "This server does not use OAuth.", http.StatusNotFound)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "Use GET.", http.StatusMethodNotAllowed)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{ // it fails only if the client has left
			"resource":                 d.site.url(r) + strings.TrimPrefix(r.URL.EscapedPath(), metadataPath),
			"authorization_servers":    []string{d.issuer.url},
			"bearer_methods_supported": []string{"header"},
		})
	}
}
