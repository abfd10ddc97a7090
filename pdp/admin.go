package pdp

import (
	"context"
	"errors"
	"log/slog"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/interlock/interlock/pdp/internal/actions"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Admin is a client of the admin API. It is safe for concurrent use.
type Admin struct {
	pb.AdminServiceClient
	close func() error
	local *admin.Service // nil if it is dialled
}

// OpenAdmin operates on the state in a folder or a database, in the name of an operator,
// with no server. Being able to write there is the credential. An empty location
// stands for the default of [WithState].
func OpenAdmin(location, operator string) (*Admin, error) {
	location, err := state.Locate(location)
	if err != nil {
		return nil, err
	}
	if operator == "" {
		return nil, errors.New("the operator has no name")
	}
	store, err := state.Open(location, slog.Default())
	if err != nil {
		return nil, err
	}
	log, err := audit.Open(location, slog.Default())
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	server, pipe := grpc.NewServer(grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(2*pb.MaxMessageSize)), bufconn.Listen(64<<10)
	service := admin.New(&actions.Recorder{State: store, Audit: log, Log: slog.Default()}, location, nil).For(admin.Always(operator))
	pb.RegisterAdminServiceServer(server, service)
	go func() { _ = server.Serve(pipe) }() // it fails only once it is stopped
	return newAdmin(service, pipe.DialContext, func() error {
		server.Stop()
		return errors.Join(log.Close(), store.Close())
	})
}

func newAdmin(local *admin.Service, dial func(context.Context) (net.Conn, error), release func() error) (*Admin, error) {
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(2*pb.MaxMessageSize)), // an approval holds a whole call
	)
	if err != nil {
		return nil, errors.Join(err, release())
	}
	return &Admin{pb.NewAdminServiceClient(conn), func() error { return errors.Join(conn.Close(), release()) }, local}, nil
}

// Close ends the client's calls, and releases what it holds.
func (a *Admin) Close() error { return a.close() }
