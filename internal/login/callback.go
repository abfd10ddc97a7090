package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// personTime is how long a person gets to sign in.
const personTime = 10 * time.Minute

// A callback is where a browser brings the authorization server's answer.
type callback struct {
	url, state string
	server     *http.Server
	answers    chan url.Values
}

// listen takes a redirect URL, or "" for one on a free port.
func listen(redirect, state string) (*callback, error) {
	u, err := url.Parse(cmp.Or(redirect, "http://127.0.0.1:0/callback"))
	if err != nil || u.Scheme != "http" || !isLoopback(u) || u.Port() == "" {
		return nil, errors.New("--redirect-url takes a URL on this machine with a port, such as http://localhost:8976/callback")
	}
	listener, err := net.Listen("tcp", u.Host)
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	u.Host = net.JoinHostPort(u.Hostname(), port)
	c := &callback{url: u.String(), state: state, answers: make(chan url.Values, 1)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: requestTime}
	go func() { _ = c.server.Serve(listener) }() // it returns at close
	return c, nil
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !c.take(r.URL) {
		http.Error(w, "This is no answer to the sign-in that Interlock is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "Interlock has the answer. Close this page: your terminal shows the outcome.")
}

// take reports whether an address answers this sign-in. Any page can send a browser here, so no other ends the wait.
func (c *callback) take(u *url.URL) bool {
	if u.Query().Get("state") != c.state {
		return false
	}
	select {
	case c.answers <- u.Query():
	default:
	}
	return true
}

func (c *callback) await(ctx context.Context, typed <-chan string, reject func()) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, personTime, fmt.Errorf("nobody signed in within %.0f minutes", personTime.Minutes()))
	defer cancel()
	for {
		select {
		case answer := <-c.answers:
			return answer, nil
		case line, open := <-typed:
			if !open {
				typed = nil
			} else if u, err := url.Parse(strings.TrimSpace(line)); err != nil || !c.take(u) {
				reject()
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// close lets the browser have its page first.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if c.server.Shutdown(ctx) != nil {
		c.server.Close()
	}
}
