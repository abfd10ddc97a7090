package pep

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/dial"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Client is a decision point in another process, or several replicas of one.
// It is safe for concurrent use.
type Client struct {
	conn    *dial.Conn
	service pb.DecisionServiceClient
	streams *streams // may be nil
}

// Decide judges one call.
func (c *Client) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	c.reconnect(ctx)
	if ctx.Err() == nil && request.GetStage() == "" {
		var release func()
		ctx, release = delayCancel(ctx)
		defer release()
	}
	if c.streams != nil && ctx.Err() == nil && !hasMetadata(ctx) {
		if answer, err := c.streams.decide(ctx, request); !errors.Is(err, errNotSent) {
			return answer, err
		}
	}
	answer, err := c.service.Decide(ctx, c.named(request))
	return answering(request, answer), err
}

func hasMetadata(ctx context.Context) bool {
	_, has := metadata.FromOutgoingContext(ctx)
	return has
}

// named returns a call with an ID, under which its tries at any replicas count once.
func (c *Client) named(call *pb.DecideRequest) *pb.DecideRequest {
	if !c.conn.Retries || call == nil || call.Id != "" {
		return call
	}
	call = proto.CloneOf(call) // the caller may send its own again, as a new call
	call.Id = wire.NewID(time.Now())
	return call
}

// answering keeps the ID that named has made out of an answer.
func answering(call *pb.DecideRequest, answer *pb.DecideResponse) *pb.DecideResponse {
	if answer != nil {
		answer.CallId = call.GetId()
	}
	return answer
}

// FilterTools says which of a server's tools to show to an agent.
func (c *Client) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	c.reconnect(ctx)
	return c.service.FilterTools(ctx, request)
}

// WatchTools calls changed at once, and each time that FilterTools may answer
// differently, until it fails. It moves to another replica if its own is lost, and
// returns nil once the client is closed.
func (c *Client) WatchTools(ctx context.Context, request *pb.WatchToolsRequest, changed func()) error {
	for {
		c.reconnect(ctx)
		var worked bool
		stream, err := c.service.WatchTools(ctx, request)
		for err == nil {
			if _, err = stream.Recv(); err == nil {
				worked = true
				changed()
			}
		}
		if c.conn.GetState() == connectivity.Shutdown {
			return nil
		}
		if !worked || !c.conn.Retries || status.Code(err) != codes.Unavailable {
			return err
		}
		time.Sleep(rewatchTime)
	}
}

// rewatchTime paces a watch that is lost again and again.
const rewatchTime = 50 * time.Millisecond

// AwaitApproval waits for a person's answer, and decides the call again. If ctx
// ends first, the approval is withdrawn. If the replica is lost, another takes the wait over.
func (c *Client) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	ctx, release := delayCancel(ctx)
	defer release()
	response, err := c.service.AwaitApproval(ctx, &pb.AwaitApprovalRequest{ApprovalId: request.GetApprovalId(), Call: c.named(request.GetCall())})
	answering(request.GetCall(), response.GetDecision())
	return response, err
}

// AnswerPrompt passes on what the client's user said to an approval's prompt.
func (c *Client) AnswerPrompt(ctx context.Context, request *pb.AnswerPromptRequest) (*pb.AnswerPromptResponse, error) {
	return c.service.AnswerPrompt(ctx, request)
}

// ReportOutcome records how an allowed call ended.
func (c *Client) ReportOutcome(ctx context.Context, request *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error) {
	return c.service.ReportOutcome(ctx, request)
}

// cancelDelay is how long after its start a question is safe from cancellation.
const cancelDelay = 250 * time.Millisecond

// delayCancel puts off an early cancellation, but not a deadline. An approval can be
// withdrawn only if its ID comes back, and the wait for it reaches the decision point.
func delayCancel(ctx context.Context) (context.Context, func()) {
	safe := time.Now().Add(cancelDelay)
	var delayed context.Context
	var cancel context.CancelFunc
	if deadline, ok := ctx.Deadline(); ok {
		delayed, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline)
	} else {
		delayed, cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			time.AfterFunc(time.Until(safe), cancel)
		}
	})
	return delayed, func() {
		stop()
		cancel()
	}
}

// reconnectTime is how long a call waits for a lost connection to come back.
const reconnectTime = 100 * time.Millisecond

// reconnect tries a lost connection now. Left alone, gRPC would fail every call until
// its next attempt.
func (c *Client) reconnect(ctx context.Context) {
	if c.conn.GetState() != connectivity.TransientFailure {
		return
	}
	c.conn.ResetConnectBackoff()
	ctx, cancel := context.WithTimeout(ctx, reconnectTime)
	defer cancel()
	c.conn.WaitForStateChange(ctx, connectivity.TransientFailure)
}

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }
