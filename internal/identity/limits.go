package identity

import (
	"fmt"
	"net"
	"net/http"

	"github.com/interlock/interlock/internal/share"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// What callers share on a listener. With HTTP/2, a connection has many requests.
const maxConnections, maxRequests = 4096, 4096

// Limit returns the listener for an [Authenticator], which then shares its connections among callers.
func Limit(listener net.Listener) net.Listener { return share.Listen(listener, maxConnections) }

// Holder returns the name under which a request counts toward limits: its caller's, or else
// that of where it comes from.
func Holder(r *http.Request) string { return holder(r, Principal(r.Context())) }

func holder(r *http.Request, caller *pb.Principal) string {
	if conn := share.ConnOf(r.Context()); caller == nil && conn != nil {
		return conn.Origin()
	}
	return caller.GetId()
}

// enter counts a request and its connection as a caller's, or answers it.
func (auth *Authenticator) enter(w http.ResponseWriter, r *http.Request, caller *pb.Principal) (leave func(), entered bool) {
	name := holder(r, caller)
	requests := auth.requests.Of(name)
	var full string
	switch conn := share.ConnOf(r.Context()); {
	case conn != nil && !conn.Claim(name):
		full = fmt.Sprint(maxConnections, " connections")
		w.Header().Set("Connection", "close")
	case !requests.Take(1):
		full = fmt.Sprint(maxRequests, " requests")
	default:
		return func() { requests.Give(1) }, true
	}
	w.Header().Set("Retry-After", "1")
	http.Error(w, full+" are open already, and this caller has its share.", http.StatusServiceUnavailable)
	return nil, false
}
