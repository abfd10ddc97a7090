package pep

import (
	"context"
	"errors"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Client is a decision point in another process. It is safe for concurrent use.
type Client struct {
	conn    *grpc.ClientConn
	service pb.DecisionServiceClient
}

// Dial returns a client of the decision point at an address such as
// unix:///run/interlock.sock. The decision point need not be up yet: calls fail
// while it is down, and work again as soon as it is back.
func Dial(address string) (*Client, error) {
	path, err := wire.SocketPath(address)
	if err != nil {
		return nil, err
	}
	// As part of a gRPC target, a path with % or ? in it would be read as a URL.
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(wire.Window),
		grpc.WithStaticConnWindowSize(wire.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(pb.MaxMessageSize)),
	)
	if err != nil {
		return nil, err
	}
	return &Client{conn, pb.NewDecisionServiceClient(conn)}, nil
}

// Decide judges one call.
func (c *Client) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	c.revive(ctx)
	if ctx.Err() == nil && request.GetStage() == "" {
		var release func()
		ctx, release = linger(ctx)
		defer release()
	}
	return c.service.Decide(ctx, request)
}

// FilterTools says which of a server's tools to show to an agent.
func (c *Client) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	c.revive(ctx)
	return c.service.FilterTools(ctx, request)
}

// WatchTools calls changed at once, and each time that FilterTools may answer
// differently, until it fails. It returns nil once the client is closed.
func (c *Client) WatchTools(ctx context.Context, request *pb.WatchToolsRequest, changed func()) error {
	c.revive(ctx)
	stream, err := c.service.WatchTools(ctx, request)
	for err == nil {
		if _, err = stream.Recv(); err == nil {
			changed()
		}
	}
	if c.conn.GetState() == connectivity.Shutdown {
		return nil
	}
	return err
}

// AwaitApproval waits for a person's answer, and decides the call again. If ctx
// ends first, the approval is withdrawn.
func (c *Client) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	ctx, release := linger(ctx)
	defer release()
	return c.service.AwaitApproval(ctx, request)
}

// AnswerPrompt passes on what the client's user said to an approval's prompt.
func (c *Client) AnswerPrompt(ctx context.Context, request *pb.AnswerPromptRequest) (*pb.AnswerPromptResponse, error) {
	return c.service.AnswerPrompt(ctx, request)
}

// ReportOutcome records how an allowed call ended.
func (c *Client) ReportOutcome(ctx context.Context, request *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error) {
	return c.service.ReportOutcome(ctx, request)
}

// lingerTime is how long after its start a question is safe from cancellation.
const lingerTime = 250 * time.Millisecond

// linger puts off an early cancellation, but not a deadline. An approval can be
// withdrawn only if its ID comes back, and the wait for it reaches the decision point.
func linger(ctx context.Context) (context.Context, func()) {
	safe := time.Now().Add(lingerTime)
	var lingering context.Context
	var cancel context.CancelFunc
	if deadline, ok := ctx.Deadline(); ok {
		lingering, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline)
	} else {
		lingering, cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			time.AfterFunc(time.Until(safe), cancel)
		}
	})
	return lingering, func() {
		stop()
		cancel()
	}
}

// reviveTime is how long a call waits for a lost connection to come back.
const reviveTime = 100 * time.Millisecond

// revive tries a lost connection now. Left alone, gRPC would fail every call until
// its next attempt, up to two minutes away.
func (c *Client) revive(ctx context.Context) {
	if c.conn.GetState() != connectivity.TransientFailure {
		return
	}
	c.conn.ResetConnectBackoff()
	ctx, cancel := context.WithTimeout(ctx, reviveTime)
	defer cancel()
	c.conn.WaitForStateChange(ctx, connectivity.TransientFailure)
}

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }
