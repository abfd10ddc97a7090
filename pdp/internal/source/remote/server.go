package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/open-policy-agent/opa/v1/download"
	"github.com/open-policy-agent/opa/v1/logging"
	"github.com/open-policy-agent/opa/v1/plugins/rest"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

const tokenVariable = "INTERLOCK_BUNDLE_TOKEN"

// A server is one bundle's address.
type server struct {
	url *url.URL
	// name stands for the URL in all that is shown or kept. A query may hold a secret.
	name  string
	token string
	// anyRoute says that what comes is verified or is not enforced, so that it may come in the clear.
	anyRoute bool
}

func newServer(address string, anyRoute bool) (s *server, err error) {
	s = &server{token: strings.TrimSpace(os.Getenv(tokenVariable)), anyRoute: anyRoute}
	switch s.url, err = url.Parse(strings.TrimSpace(address)); {
	case err != nil || s.url.Hostname() == "" || s.url.Scheme != "https" && s.url.Scheme != "http":
		return nil, errors.New("the policy's URL must be like https://example.com/bundle.tar.gz")
	case s.url.User != nil:
		return nil, errors.New("the policy's URL must hold no user or password: put a token in " + tokenVariable)
	case !bearer.FitsHeader(s.token):
		return nil, errors.New(tokenVariable + " must hold the token alone, but it has a space or a character that is not ASCII")
	}
	s.name = s.url.Scheme + "://" + s.url.Host + s.url.EscapedPath()
	if s.url.RawQuery != "" {
		s.name += fmt.Sprintf("#%.4x", sha256.Sum256([]byte(s.url.RawQuery)))
	}
	if err := s.checkRoute(s.url); err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return s, nil
}

func (s *server) isOwn(u *url.URL) bool { return u.Scheme == s.url.Scheme && u.Host == s.url.Host }

func (s *server) checkRoute(u *url.URL) error {
	address, _ := netip.ParseAddr(u.Hostname()) // a name is no loopback address
	switch {
	case u.Scheme == "https" || address.IsLoopback() || u.Hostname() == "localhost":
		return nil
	case s.token != "" && s.isOwn(u):
		return errors.New("http would show " + tokenVariable + " to the network: use https")
	case !s.anyRoute:
		return errors.New("over http anyone on the way could set the policy: use https, or a signed bundle and its key")
	}
	return nil
}

// download returns no archive if the server still has the one with the ETag.
func (s *server) download(ctx context.Context, etag string) (packed []byte, newETag string, err error) {
	x := &exchange{server: s}
	client, err := rest.New([]byte(`{"credentials": {"plugin": "interlock"}}`), nil,
		rest.Logger(logging.NewNoOpLogger()), rest.AuthPluginLookup(func(string) rest.HTTPAuthPlugin { return x }))
	if err != nil {
		return nil, "", err
	}
	d := download.New(download.Config{}, client, "").WithCallback(func(_ context.Context, update download.Update) error {
		x.etag = update.ETag
		return nil
	})
	d.SetCache(etag)
	err = bearer.WithoutURL(d.Trigger(ctx))
	if status, ok := errors.AsType[download.HTTPError](err); ok {
		err = fmt.Errorf("the server answered %d %s", status.StatusCode, http.StatusText(status.StatusCode))
		if status.StatusCode == http.StatusUnauthorized || status.StatusCode == http.StatusForbidden {
			err = fmt.Errorf("%w: check %s", err, tokenVariable)
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil && x.packed == nil && etag == "":
		err = errors.New("the server answered 304 Not Modified to a first request")
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", s.name, err)
	}
	return x.packed, x.etag, nil
}

// An exchange is the downloader's HTTP client for one download.
type exchange struct {
	*server
	packed []byte
	etag   string
}

func (x *exchange) NewClient(rest.Config) (*http.Client, error) {
	return &http.Client{Transport: x}, nil
}

func (x *exchange) Prepare(request *http.Request) error {
	request.URL, request.Host = new(*x.url), x.url.Host
	request.Header.Set("Prefer", "modes=snapshot")
	return nil
}

// RoundTrip sees each redirect too. It keeps the archive and leaves the downloader an
// empty one, so that a download is read just as a file is: OPA's reader has no bound on the
// whole, takes one key and algorithm, and refuses a signed bundle when there is no key.
func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := x.checkRoute(request.URL); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Del("Referer")
	request.Header.Set("Accept-Encoding", "identity") // else Go would unpack an archive that is served as encoded
	if x.token != "" && x.isOwn(request.URL) {
		request.Header.Set("Authorization", "Bearer "+x.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var left []byte
	if response.StatusCode == http.StatusOK {
		if x.packed, err = archive.ReadAll(response.Body); err == nil {
			left, err = archive.Members{}.Pack()
		}
	}
	if err != nil {
		return nil, err
	}
	answer := *response
	answer.Body, answer.ContentLength = io.NopCloser(bytes.NewReader(left)), int64(len(left))
	return &answer, nil
}
