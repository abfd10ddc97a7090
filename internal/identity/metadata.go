package identity

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// metadataPath comes before a resource's own path, by RFC 9728.
const metadataPath = "/.well-known/oauth-protected-resource"

// serveMetadata tells a client where to get a token. Clients check that the
// resource is the URL that they were given.
func (auth *Authenticator) serveMetadata(w http.ResponseWriter, r *http.Request) {
	switch {
	case auth.issuer == nil:
		http.Error(w, "This server does not use OAuth.", http.StatusNotFound)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "Use GET.", http.StatusMethodNotAllowed)
	default:
		resource := auth.site.url(r) + strings.TrimPrefix(r.URL.EscapedPath(), metadataPath)
		metadata := map[string]any{"resource": resource, "authorization_servers": []string{auth.issuer.name()}, "bearer_methods_supported": []string{"header"}}
		if scopes := auth.issuer.scopesFor(resource); scopes != nil {
			metadata["scopes_supported"] = scopes
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(metadata) // it fails only if the client has left
	}
}

// directions returns the parameters of a challenge that say how to get a token.
func (auth *Authenticator) directions(r *http.Request) string {
	path := strings.TrimSuffix(r.URL.EscapedPath(), "/")
	text := fmt.Sprintf(", resource_metadata=%q", auth.site.url(r)+metadataPath+path)
	if scopes := auth.issuer.scopesFor(auth.site.url(r) + path); scopes != nil {
		text += fmt.Sprintf(", scope=%q", strings.Join(scopes, " "))
	}
	return text
}

// name returns the issuer's URL as it writes it, if it answers. Clients compare the two exactly.
func (i *issuer) name() string {
	if found, err := i.discover(); err == nil {
		return found.url
	}
	return i.url
}

var entra = regexp.MustCompile(`(?i)^https://(login\.microsoftonline\.(com|us)|login\.partner\.microsoftonline\.cn|sts\.windows\.net|[^/]+\.ciamlogin\.com)/`)

// scopesFor returns what a client should ask for, or nil. Entra refuses a request with no scope,
// or with one of another resource. Other issuers refuse a scope that they do not know.
func (i *issuer) scopesFor(resource string) []string {
	if len(i.scopes) == 0 && entra.MatchString(i.url) {
		return []string{resource + "/.default"}
	}
	return i.scopes
}
