package pdp

import (
	"github.com/interlock/interlock/internal/dial"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// DialAdmin operates on the decision point at an address, with an admin token. The
// address and the options are those of [pep.Dial], but a call that reached a replica
// is never sent again.
func DialAdmin(address, token string, options ...pep.DialOption) (*Admin, error) {
	var o dial.Options
	for _, option := range options {
		option(&o)
	}
	o.Token = token
	conn, err := dial.Open(address, o, 2*pb.MaxMessageSize) // an approval holds a whole call
	if err != nil {
		return nil, err
	}
	return &Admin{AdminServiceClient: pb.NewAdminServiceClient(conn), close: conn.Close}, nil
}
