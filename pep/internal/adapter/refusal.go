package adapter

import (
	"encoding/json"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Meta returns the _meta of a refusal, which is also the data of an error. A refusal has no
// structuredContent, which clients would check against the tool's outputSchema even in an error.
func Meta(d pep.Decision) map[string]any {
	return map[string]any{"interlock/decision": map[string]any{"id": d.ID, "effect": d.Effect, "rule": d.Rule}}
}

// MetaJSON is [Meta] as text.
func MetaJSON(d pep.Decision) json.RawMessage {
	return fmt.Appendf(nil, `{"interlock/decision":{"id":%s,"effect":%s,"rule":%s}}`, rawjson.Quote(d.ID), rawjson.Quote(d.Effect), rawjson.Quote(d.Rule))
}

// Invalid refuses a call whose arguments or result cannot pass between Go and JSON.
func Invalid(err error) pep.Decision { return refusal(wire.Invalid(err)) }

// Unavailable refuses a request after [Filter] has failed.
func Unavailable() pep.Decision {
	return refusal(wire.Deny(pep.RuleUnavailable, "", "The policy could not be consulted. Try again later."))
}

func refusal(d *pb.DecideResponse) pep.Decision {
	return pep.Decision{ID: d.GetId(), Effect: d.GetEffect(), Rule: d.GetRule(), Message: d.GetMessage()}
}
