package facts

import (
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

type principal struct{ roles, scopes, id value.Value }

var (
	principals = value.NewRecord[principal]()
	anonymous  = principals.Object(&principal{roles: value.Array(), scopes: value.Array()})
)

// Principal returns what rules see as input.principal.
func Principal(p *pb.Principal) value.Value {
	if p == nil {
		return anonymous
	}
	return principals.Object(&principal{roles: value.Strings(p.GetRoles()), scopes: value.Strings(p.GetScopes()), id: value.StringIfAny(p.GetId())})
}
