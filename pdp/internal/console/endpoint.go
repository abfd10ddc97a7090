package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// maxCall has room for the largest draft, with escapes.
	maxCall  = 16 << 20
	maxLogin = 16 << 10
	readTime = time.Minute
)

// An endpoint takes JSON and returns JSON. Its errors have gRPC's codes.
type endpoint func(http.ResponseWriter, *http.Request) ([]byte, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body []byte
	var err error
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/json" { // which no form can send
		body, err = e(w, r)
	} else {
		err = status.Error(codes.InvalidArgument, "the Content-Type must be application/json")
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		refusal := status.Convert(err)
		w.WriteHeader(httpStatus(refusal.Code()))
		body, _ = json.Marshal(map[string]string{"code": refusal.Code().String(), "message": refusal.Message()}) // strings cannot fail
	}
	_, _ = w.Write(body) // it fails only if the browser has left
}

func httpStatus(code codes.Code) int {
	return cmp.Or(map[codes.Code]int{
		codes.InvalidArgument: http.StatusBadRequest, codes.Unauthenticated: http.StatusUnauthorized, codes.PermissionDenied: http.StatusForbidden,
		codes.NotFound: http.StatusNotFound, codes.Aborted: http.StatusConflict, codes.FailedPrecondition: http.StatusConflict,
		codes.ResourceExhausted: http.StatusTooManyRequests,
	}[code], http.StatusServiceUnavailable)
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTime)) // every real connection has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, status.Errorf(codes.InvalidArgument, "the request is larger than %d KiB", limit>>10)
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, err
}

// readLogin quotes nothing of a body, which holds a secret.
func readLogin(w http.ResponseWriter, r *http.Request, into any) error {
	body, err := readBody(w, r, maxLogin)
	if err == nil && json.Unmarshal(body, into) != nil {
		return status.Error(codes.InvalidArgument, "the request must be a JSON object of strings")
	}
	return err
}
