package server

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A door stands before every call of the services that are registered through it.
type door struct {
	*grpc.Server
	Options
	streams  atomic.Int64
	refusals *refusals
}

// RegisterService makes streams of unary methods, which is the same on the wire. With
// an interceptor, gRPC would read a whole request before it could be refused.
func (d *door) RegisterService(service *grpc.ServiceDesc, implementation any) {
	guarded := *service
	guarded.Methods, guarded.Streams = nil, slices.Clone(service.Streams)
	for _, method := range service.Methods {
		guarded.Streams = append(guarded.Streams, grpc.StreamDesc{StreamName: method.MethodName, Handler: func(srv any, stream grpc.ServerStream) error {
			response, err := method.Handler(srv, stream.Context(), stream.RecvMsg, nil)
			if err != nil {
				return err
			}
			return stream.SendMsg(response)
		}})
	}
	for i, method := range guarded.Streams {
		guarded.Streams[i].Handler = func(srv any, stream grpc.ServerStream) error {
			return d.admit(service.ServiceName, srv, stream, method.Handler)
		}
	}
	d.Server.RegisterService(&guarded, implementation)
}

func (d *door) admit(service string, srv any, stream grpc.ServerStream, handle grpc.StreamHandler) error {
	defer d.streams.Add(-1)
	if d.streams.Add(1) > int64(d.Limits.Streams) {
		return status.Errorf(codes.Unavailable, "%d calls and streams are open already", d.Limits.Streams)
	}
	from, _ := peer.FromContext(stream.Context())
	counted := &countedStream{ServerStream: stream, account: from.LocalAddr.(accountAddr).account}
	defer counted.release()
	if err := d.authenticate(stream.Context(), service, from); err != nil {
		return err
	}
	if isCompressed(stream.Context()) {
		return status.Error(codes.Unimplemented, "requests must not be compressed")
	}
	return handle(srv, counted)
}

// isCompressed matters since the ledger counts bytes as they arrive, and a linked
// package may have registered gzip.
func isCompressed(ctx context.Context) bool {
	stream, ok := grpc.ServerTransportStreamFromContext(ctx).(interface{ RecvCompress() string })
	return ok && stream.RecvCompress() != "" && stream.RecvCompress() != "identity"
}

// authenticate leaves health and reflection open: probes have no token, and the API is public.
func (d *door) authenticate(ctx context.Context, service string, from *peer.Peer) error {
	switch {
	case service == pb.AdminService_ServiceDesc.ServiceName:
		_, err := d.Operator(ctx)
		return err
	case d.CheckToken == nil || strings.HasPrefix(service, "grpc."):
		return nil
	}
	words := strings.Fields(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), " "))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return status.Error(codes.Unauthenticated, "this decision point needs one token, as authorization: Bearer TOKEN")
	}
	if err := d.CheckToken(ctx, words[1]); err != nil {
		d.refusals.note("refused a token", from.Addr, err)
		return status.Error(codes.Unauthenticated, "the token is not valid here; the decision point's log says why")
	}
	return nil
}
