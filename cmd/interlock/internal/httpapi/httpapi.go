// Package httpapi offers decisions over HTTP: as the JSON of `interlock decide`,
// and by OpenID AuthZEN. Its clients are enforcement points, and it believes what
// they say of a caller.
// [Server] puts that API, or any other handler, on TCP.
package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	configurationPath = "/.well-known/authzen-configuration"
	evaluationPath    = "/access/v1/evaluation"
	evaluationsPath   = "/access/v1/evaluations"
)

// OpenPaths returns the paths that reveal nothing, and so need no token.
func OpenPaths() []string { return append(ProbePaths(), configurationPath) }

// A Decider is a decision point.
type Decider interface {
	Decide(context.Context, *pb.DecideRequest) (*pb.DecideResponse, error)
	Revision() string
}

type api struct {
	decider Decider
	bodies  *share.Budget
}

// New returns the API of a decision point. It belongs behind an [identity.Authenticator].
func New(decider Decider) *http.ServeMux {
	a, mux := api{decider, share.New(share.Bodies)}, http.NewServeMux()
	mux.HandleFunc("GET "+configurationPath, func(w http.ResponseWriter, r *http.Request) {
		base := identity.ServerURL(r.Context())
		reply(w, http.StatusOK, map[string]string{
			"policy_decision_point": base, "access_evaluation_endpoint": base + evaluationPath, "access_evaluations_endpoint": base + evaluationsPath,
		})
	})
	mux.HandleFunc("POST /v1/decide", a.serveDecide)
	mux.HandleFunc("POST "+evaluationPath, a.authzen(a.evaluation))
	mux.HandleFunc("POST "+evaluationsPath, a.authzen(a.evaluations))
	return mux
}

// serveDecide sends a deny with every failure, for a client that reads no status.
func (a api) serveDecide(w http.ResponseWriter, r *http.Request) {
	var call *pb.DecideRequest
	var decision *pb.DecideResponse
	body, release, err := a.readBody(w, r)
	defer release()
	if err == nil {
		call, err = calljson.Parse(body)
	}
	if err == nil {
		decision, err = a.decide(r, call)
	}
	if errors.Is(err, errUnavailable) {
		decision = wire.Deny("pdp.unavailable", err.Error(), "The policy could not be consulted. Try again later.")
	} else if err != nil {
		decision = wire.Invalid(err)
		decision.Revision = a.decider.Revision()
	}
	reply(w, statusOf(err), calljson.Decision(decision))
}

func (a api) decide(r *http.Request, call *pb.DecideRequest) (*pb.DecideResponse, error) {
	if parent := r.Header.Get("Traceparent"); parent != "" && call.GetTrace() == nil {
		call.Trace = &pb.TraceContext{Traceparent: strings.ToValidUTF8(parent, ""), Tracestate: strings.ToValidUTF8(r.Header.Get("Tracestate"), "")}
	}
	decision, err := a.decider.Decide(r.Context(), call)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnavailable, err)
	}
	return decision, nil
}

var (
	errTooLarge    = errors.New("the request is too large")
	errUnavailable = errors.New("no decision was made")
)

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errUnavailable):
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}

// readBody returns UTF-8. It counts as open until release is called, also after an error.
func (a api) readBody(w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	tooLarge := fmt.Errorf("%w: the limit is %d MiB", errTooLarge, pb.MaxMessageSize>>20)
	if r.ContentLength > pb.MaxMessageSize {
		return nil, func() {}, tooLarge
	}
	body, release, err = share.ReadBody(w, r, pb.MaxMessageSize, a.bodies.Of(identity.Holder(r)))
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		err = tooLarge
	case errors.Is(err, share.ErrBodies):
		w.Header().Set("Retry-After", "1")
		err = fmt.Errorf("%w: %w", errUnavailable, err)
	case err == nil:
		body, err = asText(body)
	}
	return body, release, err
}

func asText(body []byte) ([]byte, error) {
	if len(body) > 0 && body[0] >= utf8.RuneSelf { // JSON starts with ASCII, so it may be a byte order mark
		body = bom.Decode(body)
	}
	switch {
	case len(bytes.TrimSpace(body)) == 0:
		return nil, errors.New("the body is empty")
	case !utf8.Valid(body):
		return nil, errors.New("the body is not UTF-8")
	}
	return body, nil
}

func reply(w http.ResponseWriter, status int, v any) {
	body, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(share.TransferTime))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // it fails only if the client has left
}
