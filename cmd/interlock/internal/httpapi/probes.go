package httpapi

import (
	"context"
	"fmt"
	"net/http"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"
)

// ProbePaths returns the paths of [Probes], which reveal nothing, and so need no token.
func ProbePaths() []string { return []string{healthPath, readyPath} }

// Probes adds the answers for a supervisor, and for a load balancer. The server is ready
// until ctx ends, even if its state fails: that would take all its replicas out at once,
// and with them the calls that need no state.
func Probes(ctx context.Context, mux *http.ServeMux) {
	mux.HandleFunc("GET "+healthPath, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET "+readyPath, func(w http.ResponseWriter, _ *http.Request) {
		if ctx.Err() != nil {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}
