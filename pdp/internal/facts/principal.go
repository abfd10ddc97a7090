package facts

import (
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var (
	principalShape = value.NewShape("roles", "scopes", "id")
	anonymous      = principalShape.Object(value.Array(), value.Array())
)

// Principal returns what rules see as input.principal.
func Principal(p *pb.Principal) value.Value {
	if p == nil {
		return anonymous
	}
	return principalShape.Object(value.Strings(p.GetRoles()), value.Strings(p.GetScopes()), value.StringIfAny(p.GetId()))
}
