package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	callTime, replayTime = 30 * time.Second, 10 * time.Minute
	// maxListing has room for the largest approval, with escapes.
	maxListing = 4 * pb.MaxMessageSize
)

// call runs a method of the admin API through its generated gRPC handler, in the name of
// whoever is logged in. A stream becomes an array. Pages poll, so none may be endless.
func (c *console) call(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	operator, err := c.operator(r)
	if err != nil {
		return nil, err
	}
	body, err := readBody(w, r, maxCall)
	if err != nil {
		return nil, err
	}
	name, limit := r.PathValue("method"), callTime
	if name == "ReplayDraft" || name == "SuggestEdits" {
		limit = replayTime
	}
	ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), operatorKey{}, operator), limit)
	defer cancel()
	ctx = grpc.NewContextWithServerTransportStream(ctx, method{name: name})
	x, api := &exchange{ctx: ctx, request: body}, &pb.AdminService_ServiceDesc
	unary := slices.IndexFunc(api.Methods, func(m grpc.MethodDesc) bool { return m.MethodName == name })
	stream := slices.IndexFunc(api.Streams, func(s grpc.StreamDesc) bool { return s.StreamName == name })
	switch {
	case name == "ListAudit" || name == "VerifyAudit":
		return nil, status.Errorf(codes.NotFound, "%s reads the whole log, and is offered only over gRPC", name)
	case unary >= 0:
		response, err := api.Methods[unary].Handler(c.service, ctx, x.RecvMsg, nil)
		if err == nil {
			err = x.SendMsg(response)
		}
		return x.response, err
	case stream >= 0:
		err := api.Streams[stream].Handler(c.service, x)
		return slices.Concat([]byte("["), x.response, []byte("]")), err
	}
	return nil, status.Errorf(codes.NotFound, "the admin API has no method %.40q", name)
}

// A method tells the admin API which of its own is being called, as gRPC would.
type method struct {
	grpc.ServerTransportStream // nil: the admin API sends no headers
	name                       string
}

func (m method) Method() string { return m.name }

// An exchange is one request as JSON, and the responses to it with commas between them.
type exchange struct {
	grpc.ServerStream // nil: the admin API sends no headers
	ctx               context.Context
	request, response []byte
}

func (x *exchange) Context() context.Context { return x.ctx }

func (x *exchange) RecvMsg(into any) error {
	if err := protojson.Unmarshal(x.request, into.(proto.Message)); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	if list, ok := into.(*pb.ListApprovalsRequest); ok && list.Watch {
		return status.Error(codes.InvalidArgument, "watch is offered only over gRPC")
	}
	return nil
}

func (x *exchange) SendMsg(message any) (err error) {
	if len(x.response) > 0 {
		x.response = append(x.response, ',')
	}
	if x.response, err = (protojson.MarshalOptions{EmitUnpopulated: true}).MarshalAppend(x.response, message.(proto.Message)); len(x.response) > maxListing {
		return status.Errorf(codes.ResourceExhausted, "the answer is larger than %d MiB", maxListing>>20)
	}
	return err
}
