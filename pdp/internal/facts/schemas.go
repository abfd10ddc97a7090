package facts

import (
	"github.com/interlock/interlock/pdp/internal/schema"
	"github.com/interlock/interlock/pdp/internal/value"
)

func (t *Gatherer) compileSchemas(inputSchema value.Value) (schemas []*schema.Schema) {
	if t.tool.Schema != nil {
		schemas = append(schemas, t.tool.Schema)
	}
	if inputSchema.Kind() != value.KindObject {
		return schemas
	}
	own, err := schema.Lenient(inputSchema)
	if err != nil {
		// It is the server's word on itself and no part of the policy, and the
		// tool could not be used at all.
		t.Log.Warn("arguments are not checked against a tool's own schema", "tool", t.tool.Name, "because", err)
		return schemas
	}
	return append(schemas, own)
}

func (t *Gatherer) checkSchemas(args value.Value) error {
	if t.schemas == nil {
		return nil
	}
	for _, s := range t.schemas() {
		if err := s.Check(args); err != nil {
			return err
		}
	}
	return nil
}
