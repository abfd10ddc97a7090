package replay

import (
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// CallOf returns a recorded call as a new one would be written, with nothing that ties it to the
// calls before it. It returns nil if the entry has no facts of a call.
func CallOf(e audit.Entry) *pb.DecideRequest {
	if e.Evidence == nil || e.Record.Kind != audit.Decision || e.Record.Stage != "tool" {
		return nil
	}
	call := RequestOf(e)
	call.Id, call.Stage, call.Session, call.Origin, call.Resumes = "", "", "", "", nil
	if call.Kind == pb.KindTool {
		call.Kind = ""
	}
	if proto.Size(call.Principal) == 0 {
		call.Principal = nil
	}
	return call
}
