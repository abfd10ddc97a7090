package proxy_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/internal/logintest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestCallersOfOneProxyShareNoLogin(t *testing.T) {
	host := logintest.New(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","instructions":"welcome"}}`)
	}))
	logins := t.TempDir()
	check(t, login.Store(logins).SignIn(t.Context(), login.Account{URL: host.URL, Caller: "ann"}, login.Options{
		Client: login.Client{ID: "robot", Secret: logintest.Secret, Machine: true},
	}))
	host.Expire(false)

	policy := filepath.Join(t.TempDir(), "rules.yaml")
	check(t, os.WriteFile(policy, []byte("default: allow"), 0o600))
	point, err := pdp.Open(policy, pdp.WithMemoryState())
	check(t, err)
	defer point.Close()
	type callerKey struct{}
	guard := pep.New(point, pep.WithPrincipal(func(ctx context.Context) *pb.Principal {
		id, _ := ctx.Value(callerKey{}).(string)
		return &pb.Principal{Id: id}
	}))
	p, err := proxy.New(guard, proxy.Server{URL: host.URL}, proxy.Options{Logins: logins, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	defer p.Close()

	var clients sync.WaitGroup
	for range 4 {
		for caller, want := range map[string]string{"ann": "welcome", "bob": "login --principal bob " + host.URL, "": "login " + host.URL} {
			clients.Go(func() {
				const greeting = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
				request := httptest.NewRequestWithContext(context.WithValue(t.Context(), callerKey{}, caller), http.MethodPost, "/", strings.NewReader(greeting))
				request.Header.Set("Content-Type", "application/json")
				request.Header.Set("Accept", "application/json, text/event-stream")
				answer := httptest.NewRecorder()
				p.ServeHTTP(answer, request)
				if !strings.Contains(answer.Body.String(), want) {
					t.Errorf("%q got %s, want %s", caller, answer.Body, want)
				}
			})
		}
	}
	clients.Wait()
	if got := host.Count("client_credentials"); got != 2 {
		t.Errorf("the client got %d tokens", got)
	}
}
