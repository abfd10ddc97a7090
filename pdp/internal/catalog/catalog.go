// Package catalog knows the tools: what a policy makes of each, what operators have
// switched or pinned, and which of them a caller is shown.
package catalog

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/cache"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/secrets"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options holds what a Catalog works with. All of it must be set.
type Options struct {
	Policy *policy.Policy
	Engine *engine.Engine
	Masker *secrets.Masker

	// The rest outlasts the revisions of the policy.
	State       *state.Handle
	Definitions *Definitions
	Log         *slog.Logger
	// Note records an event that is no decision.
	Note func(*pb.AuditRecord)
}

// A Catalog holds the tools under one revision of a policy. It is safe for concurrent use.
type Catalog struct {
	Options
	tools  cache.Map[toolKey, *Tool]
	stored cache.Map[storedTool, bool]
}

const (
	maxName   = 512     // bytes in a tool's or a server's name
	maxFolder = 4096    // bytes in the folder that is kept with a tool
	maxSchema = 1 << 20 // bytes in a tool's schema

	maxToolBytes = 64 << 20
	toolOverhead = 4 << 10 // roughly what a tool takes beside its schema
	schemaGrowth = 48      // roughly what a parsed and compiled schema takes for each byte
)

// New returns a Catalog that knows no tool yet.
func New(o Options) *Catalog {
	c := &Catalog{Options: o}
	c.tools.Limit = maxToolBytes
	c.stored.Limit = maxDefinitions
	return c
}

// A Request says which server it is for, and who asks.
type Request interface {
	servername.Request
	GetPrincipal() *pb.Principal
}

type toolKey struct {
	kind, server, name, schema string
	ofHost                     bool
}

// Target returns what a call is for.
func (c *Catalog) Target(request *pb.DecideRequest) (*Tool, error) {
	key := toolKey{kind: request.GetKind(), server: request.GetServer(), name: request.GetTool()}
	if key.kind != pb.KindResource && key.kind != pb.KindPrompt {
		key.kind = pb.KindTool
		key.schema = request.GetInputSchemaJson()
		key.ofHost = request.GetHostTool()
	}
	return c.find(key)
}

// Tool returns a server's tool. Its schema may be empty.
func (c *Catalog) Tool(server, name, schema string) (*Tool, error) {
	return c.find(toolKey{kind: pb.KindTool, server: server, name: name, schema: schema})
}

func (c *Catalog) find(key toolKey) (t *Tool, err error) {
	if err := key.check(); err != nil {
		return nil, err
	}
	if t, ok := c.tools.Load(key); ok {
		return t, nil
	}
	// The cache must not keep alive a large message that these are part of.
	key = toolKey{strings.Clone(key.kind), strings.Clone(key.server), strings.Clone(key.name), strings.Clone(key.schema), key.ofHost}
	var schema value.Value
	if key.schema != "" {
		if schema, err = value.ParseJSON(key.schema); err != nil {
			return nil, fmt.Errorf("the tool's schema cannot be read: %w", err)
		}
	}
	t = c.newTarget(key, schema)
	c.tools.Store(key, t, int64(toolOverhead+schemaGrowth*len(key.schema)))
	return t, nil
}

func (key *toolKey) check() error {
	switch {
	case key.kind == pb.KindResource && key.name != "":
		return errors.New(`a resource takes no tool, only the argument "uri"`)
	case key.kind != pb.KindResource && key.name == "":
		return errors.New("the call names no " + key.kind)
	case len(key.name) > maxName || len(key.server) > maxName:
		return fmt.Errorf("the %s's or the server's name is longer than %d bytes", key.kind, maxName)
	case len(key.schema) > maxSchema:
		return fmt.Errorf("the tool's schema is larger than %d MiB", maxSchema>>20)
	}
	return nil
}

// Warm compiles the rules for the tools that were called under an earlier revision, until
// a deadline. Any other tool is compiled on its first call.
func (c *Catalog) Warm(earlier *Catalog, deadline time.Time) {
	for key, old := range earlier.tools.All() {
		if time.Now().After(deadline) {
			return
		}
		if !old.called.Load() {
			continue
		}
		if t, err := c.find(key); err == nil {
			t.usualRules()
		}
	}
}
