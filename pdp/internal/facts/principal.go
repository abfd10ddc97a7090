package facts

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

type principal struct{ roles, scopes, claims, id value.Value }

var (
	principals = value.NewRecord[principal]()
	noFields   = value.New(value.KindObject)
	anonymous  = principals.Object(&principal{roles: value.Array(), scopes: value.Array(), claims: noFields})
)

// Principal returns what rules see as input.principal. Beside an error, it has no claims. The arena may be nil.
func Principal(arena *value.Arena, p *pb.Principal) (value.Value, error) {
	if p == nil {
		return anonymous, nil
	}
	claims, err := Attributes(arena, "claims", p.GetClaims(), p.GetClaimsJson())
	return principals.In(arena, &principal{
		roles: arena.Strings(p.GetRoles()), scopes: arena.Strings(p.GetScopes()), claims: claims, id: value.StringIfAny(p.GetId()),
	}), err
}

// maxAttributes is the most JSON in the claims, and in the context.
const maxAttributes = 64 << 10

// Attributes reads a field of a request that may come in two forms. It is an object that must not be changed, also beside an error.
func Attributes(arena *value.Arena, name string, fields *structpb.Struct, text string) (object value.Value, err error) {
	switch {
	case fields == nil && text == "":
		return noFields, nil
	case fields != nil && text != "":
		return noFields, fmt.Errorf("%[1]s and %[1]s_json are both set", name)
	case len(text) > maxAttributes || fields != nil && proto.Size(fields) > maxAttributes:
		return noFields, fmt.Errorf("the %s must be at most %d KiB", name, maxAttributes>>10)
	case fields != nil:
		object, err = value.FromStruct(fields)
	default:
		object, err = arena.ParseJSON(text)
	}
	switch {
	case err != nil:
		return noFields, fmt.Errorf("the %s cannot be read: %w", name, err)
	case object.Kind() == value.KindNull:
		return noFields, nil
	case object.Kind() != value.KindObject:
		return noFields, fmt.Errorf("the %s must be an object", name)
	}
	return object, nil
}
