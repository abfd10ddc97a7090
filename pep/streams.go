package pep

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A call on an open stream takes less time than one of its own. A stream answers in order, and a
// decision may wait, so each serves one call at a time.
const (
	maxIdleStreams = 32
	// streamIdleTime is short, since a server that stops waits for its streams.
	streamIdleTime = 500 * time.Millisecond
	// patienceStep is what a call's time is rounded down to, so that calls with one timeout share streams.
	patienceStep = 50 * time.Millisecond
)

type streams struct {
	service pb.DecisionServiceClient

	mu      sync.Mutex
	idle    []*stream // the last used last
	sweeper *time.Timer
}

type stream struct {
	grpc.BidiStreamingClient[pb.DecideRequest, pb.DecideResponse]
	end context.CancelFunc
	// patience is how long each of its calls may take, or 0.
	patience time.Duration
	used     time.Time
}

// errNotSent leaves a request to be made in the usual way, which says what is wrong.
var errNotSent = errors.New("the request was not sent")

func (s *streams) decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	var patience time.Duration
	if deadline, ok := ctx.Deadline(); ok {
		if patience = time.Until(deadline).Truncate(patienceStep); patience <= 0 {
			return nil, errNotSent
		}
	}
	open := s.take(patience)
	if open == nil {
		if open = s.open(ctx, patience); open == nil {
			return nil, errNotSent
		}
	}
	unwatch := context.AfterFunc(ctx, open.end)
	answer, err := open.exchange(request)
	if unwatch() && err == nil {
		s.keep(open)
		return answer, nil
	}
	open.end()
	if err != nil && ctx.Err() != nil {
		err = status.FromContextError(ctx.Err()).Err()
	}
	return answer, err
}

func (open *stream) exchange(request *pb.DecideRequest) (*pb.DecideResponse, error) {
	if open.Send(request) != nil {
		return nil, errNotSent
	}
	answer, err := open.Recv()
	if errors.Is(err, io.EOF) {
		err = errors.New("the stream has ended with no answer")
	}
	return answer, err
}

// open returns nil if it cannot before ctx ends.
func (s *streams) open(ctx context.Context, patience time.Duration) *stream {
	life, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	if patience > 0 {
		life = metadata.AppendToOutgoingContext(life, wire.PatienceHeader, patience.String())
	}
	calls, err := s.service.DecideStream(life)
	if err != nil {
		end()
		return nil
	}
	return &stream{BidiStreamingClient: calls, end: end, patience: patience}
}

func (s *streams) take(patience time.Duration) *stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, open := range slices.Backward(s.idle) {
		if open.patience == patience {
			s.idle = slices.Delete(s.idle, i, i+1)
			return open
		}
	}
	return nil
}

func (s *streams) keep(open *stream) {
	open.used = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle = append(s.idle, open); len(s.idle) > maxIdleStreams {
		s.endOldest()
	}
	if s.sweeper == nil {
		s.sweeper = time.AfterFunc(streamIdleTime, s.sweep)
	}
}

func (s *streams) endOldest() {
	s.idle[0].end()
	s.idle = slices.Delete(s.idle, 0, 1)
}

func (s *streams) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 && time.Since(s.idle[0].used) >= streamIdleTime {
		s.endOldest()
	}
	if len(s.idle) == 0 {
		s.sweeper = nil
		return
	}
	s.sweeper.Reset(time.Until(s.idle[0].used.Add(streamIdleTime)))
}
