// Package web serves MCP clients over streamable HTTP, legacy or modern, and over HTTP+SSE.
package web

import (
	"context"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Config has no defaults.
type Config struct {
	Limit int // of a request's body, in bytes
	Log   *slog.Logger
	// Caller says who has sent a request, and may return nil.
	Caller func(context.Context) *pb.Principal
	// Sender returns that of a request's messages. Its claims may differ from those that its session began with.
	Sender func(context.Context) pep.Option
	// Open returns the way to the servers for a session, which is "" for modern requests.
	Open func(caller *pb.Principal, sender pep.Option, session string) rpc.Opener
}

// A Handler is one MCP endpoint.
type Handler struct {
	Config
	links          links
	bodies, unread *share.Budget
}

// New returns an endpoint with no sessions.
func New(config Config) *Handler {
	return &Handler{Config: config, bodies: share.New(share.Bodies), unread: share.New(maxUnread)}
}

func (h *Handler) stream(w http.ResponseWriter, r *http.Request) *stream {
	return newStream(w, r, h.unread.Of(h.Caller(r.Context()).GetId()))
}

const sessionQuery = "sessionId" // of HTTP+SSE

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	named := r.Header.Get(mcp.HeaderSessionID) != ""
	switch modern := isModernRevision(r.Header.Get(mcp.HeaderProtocolVersion)); {
	case r.Method == http.MethodPost:
		h.post(w, r)
	case r.Method == http.MethodGet && !modern && named:
		if l := h.session(w, r); l != nil {
			defer h.links.release(l)
			l.listen(h.stream(w, r), "")
		}
	case r.Method == http.MethodGet && !modern && acceptsEvents(r):
		if !checkRevision(w, r, "") {
			return
		}
		if l := h.start(w, r, newSessionID()); l != nil {
			defer h.links.end(l)
			path, _, _ := strings.Cut(r.RequestURI, "?")
			l.listen(h.stream(w, r), path+"?"+sessionQuery+"="+l.session)
		}
	case r.Method == http.MethodDelete && !modern && named:
		if l := h.session(w, r); l != nil {
			h.links.end(l)
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "Send MCP messages here by POST.")
	}
}

func (h *Handler) post(w http.ResponseWriter, r *http.Request) {
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, "The Content-Type must be application/json.")
		return
	}
	body, release, err := share.ReadBody(w, r, h.Limit, h.bodies.Of(h.Caller(r.Context()).GetId()))
	defer release()
	switch _, long := errors.AsType[*http.MaxBytesError](err); {
	case long:
		past := &lines.TooLongError{Limit: h.Limit}
		reply(w, http.StatusRequestEntityTooLarge, rpc.Refuse(h.Log, rpc.Outline(body, nil).ID, rpc.CodeInvalidRequest, past).Text)
		return
	case errors.Is(err, share.ErrBodies):
		w.Header().Set("Retry-After", "1")
		reply(w, http.StatusServiceUnavailable, rpc.Refuse(h.Log, nil, rpc.CodeInternal, err).Text)
		return
	case err != nil:
		refuse(w, http.StatusBadRequest, "The body did not arrive whole.")
		return
	}
	in := rpc.Take(bom.TrimBytes(body), h.Log)
	if !in.IsBatch && in.Refusals != nil {
		reply(w, http.StatusBadRequest, in.Refusals[0].Text)
		return
	}
	sender := h.Sender(r.Context())
	for i := range in.Messages {
		in.Messages[i].Sender = sender
	}
	if parent := r.Header.Get("Traceparent"); parent != "" {
		for i := range in.Messages {
			in.Messages[i].Trace = &pb.TraceContext{Traceparent: parent, Tracestate: r.Header.Get("Tracestate")}
		}
	}
	switch first := append(in.Messages, rpc.Message{})[0]; {
	case r.URL.Query().Has(sessionQuery):
		if l := h.session(w, r); l != nil {
			defer h.links.release(l)
			l.sendAll(in)
			w.WriteHeader(http.StatusAccepted)
		}
	case first.IsModern() || isModernRevision(r.Header.Get(mcp.HeaderProtocolVersion)) && first.Method != rpc.Initialize:
		h.postModern(w, r, first, in.IsBatch)
	case first.Method == rpc.Initialize && first.ID != nil && !in.IsBatch:
		if !checkRevision(w, r, rpc.String(first.Params.Get("protocolVersion"))) {
			return
		}
		if l := h.start(w, r, newSessionID()); l != nil {
			defer h.links.release(l)
			w.Header().Set(mcp.HeaderSessionID, l.session)
			if succeeded := l.exchange(h.stream(w, r), in); !succeeded {
				h.links.end(l)
			}
		}
	case r.Header.Get(mcp.HeaderSessionID) == "":
		refuse(w, http.StatusBadRequest, "The request has no session ID. Start with initialize.")
	default:
		if l := h.session(w, r); l != nil {
			defer h.links.release(l)
			l.exchange(h.stream(w, r), in)
		}
	}
}

// session returns the caller's own session, or answers. That of another does not exist.
func (h *Handler) session(w http.ResponseWriter, r *http.Request) *link {
	id := r.Header.Get(mcp.HeaderSessionID)
	if r.URL.Query().Has(sessionQuery) {
		id = r.URL.Query().Get(sessionQuery)
	}
	l := h.links.find(h.Caller(r.Context()), id)
	switch {
	case l == nil:
		refuse(w, http.StatusNotFound, "There is no such session. Start a new one with initialize.")
	case !checkRevision(w, r, l.agreed()):
		h.links.release(l)
	default:
		return l
	}
	return nil
}

// start returns the caller's link for a session, which it makes if need be, or answers.
func (h *Handler) start(w http.ResponseWriter, r *http.Request, session string) *link {
	caller := h.Caller(r.Context())
	open := func(deliver func(rpc.Message)) rpc.Conn {
		return h.Open(caller, h.Sender(r.Context()), session)(deliver)
	}
	l, err := h.links.open(caller, session, open, h.Log)
	if err != nil {
		h.Log.Warn("refused a session", "because", err)
		w.Header().Set("Retry-After", "10")
		refuse(w, http.StatusServiceUnavailable, "Interlock cannot open a session: "+err.Error()+".")
	}
	return l
}

// Close ends every session, and waits for their servers.
func (h *Handler) Close() { h.links.close() }

func acceptsEvents(r *http.Request) bool {
	accepted := strings.ToLower(strings.Join(r.Header.Values("Accept"), ","))
	return strings.Contains(accepted, eventStream) || strings.Contains(accepted, "*/*")
}

func refuse(w http.ResponseWriter, status int, text string) {
	reply(w, status, rpc.Failure(nil, rpc.CodeInvalidRequest, text).Text)
}

func reply(w http.ResponseWriter, status int, text rawjson.Value) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(text) // nothing more can be done for a client that is gone
}
