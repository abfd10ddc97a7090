package server

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/internal/share"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An admitter authenticates and counts every call of the services that are registered through it.
type admitter struct {
	*grpc.Server
	Options
	streams, decoded *share.Budget
	refusals         *refusals
}

// RegisterService makes streams of unary methods, which is the same on the wire. With
// an interceptor, gRPC would read a whole request before it could be refused.
func (a *admitter) RegisterService(service *grpc.ServiceDesc, implementation any) {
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
			return a.admit(service.ServiceName, srv, stream, method.Handler)
		}
	}
	a.Server.RegisterService(&guarded, implementation)
}

func (a *admitter) admit(service string, srv any, stream grpc.ServerStream, handle grpc.StreamHandler) error {
	from, _ := peer.FromContext(stream.Context())
	local := from.LocalAddr.(meteredAddr)
	counted := &countedStream{ServerStream: stream, conn: local.conn}
	defer counted.release()
	name, err := a.authenticate(stream.Context(), service, from)
	if err != nil {
		return err
	}
	conn := share.ConnAt(local.Addr)
	caller := cmp.Or(name, subjectOf(from), conn.Origin())
	if !isOpen(service) && !conn.Claim(caller) {
		return status.Errorf(codes.Unavailable, "%d connections are open already, and this caller has its share", a.Limits.Connections)
	}
	streams := a.streams.Of(caller)
	if !streams.Take(1) {
		return status.Errorf(codes.Unavailable, "%d calls and streams are open already, and this caller has its share", a.Limits.Streams)
	}
	defer streams.Give(1)
	counted.decoded = a.decoded.Of(caller)
	if isCompressed(stream.Context()) {
		return status.Error(codes.Unimplemented, "requests must not be compressed")
	}
	return handle(srv, counted)
}

// isCompressed matters since the meter counts bytes as they arrive, and a linked
// package may have registered gzip.
func isCompressed(ctx context.Context) bool {
	stream, ok := grpc.ServerTransportStreamFromContext(ctx).(interface{ RecvCompress() string })
	return ok && stream.RecvCompress() != "" && stream.RecvCompress() != "identity"
}

// isOpen is true of health and reflection: probes have no token, and the API is public.
func isOpen(service string) bool { return strings.HasPrefix(service, "grpc.") }

// authenticate returns the name of a call's token, or "" if it needs none.
func (a *admitter) authenticate(ctx context.Context, service string, from *peer.Peer) (string, error) {
	switch {
	case service == pb.AdminService_ServiceDesc.ServiceName:
		operator, err := a.Operator(ctx)
		return "operator " + operator.Name, err
	case a.TokenHolder == nil || isOpen(service):
		return "", nil
	}
	token, ok := bearer.Parse(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), " "))
	if !ok {
		return "", status.Error(codes.Unauthenticated, "this decision point needs one token, as authorization: Bearer TOKEN")
	}
	holder, err := a.TokenHolder(ctx, token)
	if err != nil {
		a.refusals.note("refused a token", from.Addr, err)
		return "", status.Error(codes.Unauthenticated, "the token is not valid here; the decision point's log says why")
	}
	return holder, nil
}

// subjectOf returns that of a client's certificate, or "".
func subjectOf(from *peer.Peer) string {
	if info, ok := from.AuthInfo.(credentials.TLSInfo); ok && len(info.State.PeerCertificates) > 0 {
		return string(info.State.PeerCertificates[0].RawSubject)
	}
	return ""
}
