package pep_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A fleet is replicas on one state.
type fleet struct {
	t             *testing.T
	policy, state string
	admin         *pdp.Admin
}

func newFleet(t *testing.T, settings string) *fleet {
	t.Helper()
	f := &fleet{t: t, policy: filepath.Join(t.TempDir(), "rules.yaml"), state: t.TempDir()}
	must(t, os.WriteFile(f.policy, []byte(settings), 0o600))
	var err error
	f.admin, err = pdp.OpenAdmin(f.state, "ops")
	must(t, err)
	t.Cleanup(func() { must(t, f.admin.Close()) })
	return f
}

// A replica is its own listener, so that a test can break its connections.
type replica struct {
	net.Listener
	point *pdp.PDP
	stop  func()
	calls atomic.Int64 // of the decision API
	// loseAnswer makes it die as it answers its next call.
	loseAnswer, dying, dead atomic.Bool
}

func (f *fleet) start(address string, options ...pdp.ServeOption) *replica {
	f.t.Helper()
	r := new(replica)
	var err error
	r.point, err = pdp.Open(f.policy, pdp.WithState(f.state), pdp.WithoutReload(), pdp.WithLogger(slog.New(slog.DiscardHandler)))
	must(f.t, err)
	r.Listener, err = pdp.Listen(address)
	must(f.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() {
		served <- r.point.Serve(ctx, r, append(options, pdp.WithTokenCheck(func(_ context.Context, given string) error {
			if given != token {
				return errors.New("another token")
			}
			r.dying.Store(r.loseAnswer.Load())
			r.calls.Add(1)
			return nil
		}))...)
	}()
	r.stop = sync.OnceFunc(func() {
		cancel()
		must(f.t, errors.Join(<-served, r.point.Close()))
	})
	f.t.Cleanup(r.stop)
	return r
}

func (r *replica) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	return line{conn, r}, err
}

type line struct {
	net.Conn
	to *replica
}

func (l line) Write(p []byte) (int, error) {
	if l.to.dead.Load() || l.to.dying.Load() && strings.Contains(string(p), pb.EffectAllow) {
		l.to.dead.Store(true)
		return 0, errors.Join(net.ErrClosed, l.Close())
	}
	return l.Conn.Write(p)
}

const (
	anyPort = "127.0.0.1:0"
	token   = "a-token-for-enforcement-points"
)

func (f *fleet) dial(address string, options ...pep.DialOption) *pep.Client {
	f.t.Helper()
	client, err := pep.Dial(address, append([]pep.DialOption{pep.WithToken(token)}, options...)...)
	must(f.t, err)
	f.t.Cleanup(func() { client.Close() })
	return client
}

// pair returns two replicas, and a client that has reached both.
func (f *fleet) pair() (a, b *replica, client *pep.Client) {
	f.t.Helper()
	a, b = f.start(anyPort), f.start(anyPort)
	client = f.dial(a.Addr().String() + "," + b.Addr().String())
	reachAll(f.t, client, a, b)
	return a, b, client
}

// reachAll leaves each replica's count of calls at zero.
func reachAll(t *testing.T, client *pep.Client, replicas ...*replica) {
	t.Helper()
	for _, r := range replicas {
		eventually(t, "each replica gets a call", func() bool { return reach(t, client) == nil && r.calls.Load() > 0 })
	}
	for _, r := range replicas {
		r.calls.Store(0)
	}
}

func reach(t *testing.T, client *pep.Client) error {
	_, err := client.FilterTools(t.Context(), new(pb.FilterToolsRequest))
	return err
}

// busy waits until one of two replicas has had a call.
func busy(t *testing.T, a, b *replica) (used, other *replica) {
	t.Helper()
	eventually(t, "a replica gets a call", func() bool { return a.calls.Load()+b.calls.Load() > 0 })
	if a.calls.Load() > 0 {
		return a, b
	}
	return b, a
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that " + what)
		}
	}
}
