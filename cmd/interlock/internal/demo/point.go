package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A decisionPoint is a client of a PDP that this process serves. It remembers the
// last decision on a tool call, since an MCP client is not told which rule allowed a call.
type decisionPoint struct {
	*pep.Client
	socket string
	last   atomic.Pointer[timedDecision]
	stop   func() error
}

type timedDecision struct {
	effect, rule string
	deciding     time.Duration
}

func (p *decisionPoint) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	start := time.Now()
	answer, err := p.Client.Decide(ctx, request)
	if request.GetStage() == "" {
		p.last.Store(&timedDecision{answer.GetEffect(), answer.GetRule(), time.Since(start)})
	}
	return answer, err
}

// startDecisionPoint writes the settings into dir, and serves them until stop.
func startDecisionPoint(dir, settings string) (*decisionPoint, error) {
	file := filepath.Join(dir, "rules.yaml")
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		return nil, err
	}
	return servePolicy(dir, file)
}

// servePolicy puts its socket below dir.
func servePolicy(dir, policy string) (*decisionPoint, error) {
	p, err := pdp.Open(policy, pdp.WithMemoryState())
	if err != nil {
		return nil, err
	}
	sockets, err := socketFolder(dir)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	release := func() error { return errors.Join(p.Close(), os.RemoveAll(sockets)) }
	socket := filepath.Join(sockets, "pdp.sock")
	address := "unix://" + socket
	client, err := pep.Dial(address)
	if err != nil {
		return nil, errors.Join(err, release())
	}
	listener, err := pdp.Listen(address)
	if err != nil {
		return nil, errors.Join(err, client.Close(), release())
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- p.Serve(ctx, listener) }()
	return &decisionPoint{Client: client, socket: socket, stop: func() error {
		err := client.Close()
		cancel()
		return errors.Join(err, <-served, release())
	}}, nil
}

// socketFolder makes a private folder in dir, or in /tmp if dir is so long that
// a socket's path could pass the limit of about 100 bytes.
func socketFolder(dir string) (string, error) {
	if len(dir) > 60 {
		dir = "/tmp"
	}
	return os.MkdirTemp(dir, "interlock-socket-")
}
