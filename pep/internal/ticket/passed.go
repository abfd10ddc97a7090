package ticket

import (
	"os"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Call is one that a host's hook and a proxy that the host has started both see.
type Call struct {
	// Host names the host's process, so that no other client can use the ticket.
	Host string
	// Server is empty for a proxy that was given no name.
	Caller, Server, Tool string
	Args                 []byte
}

type passed struct {
	Server, Tool, Revision string
	Rules                  []string
}

var notInToolName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

// Spelled returns a name in the plainest form that a host gives it.
func Spelled(name string) string { return notInToolName.ReplaceAllString(name, "_") }

func (c Call) key() []string {
	args := jsontext.Value(slices.Clone(c.Args))
	_ = args.Canonicalize() // the host writes them anew; what cannot be read is denied anyway
	return []string{"passed", c.Host, c.Caller, Spelled(c.Tool), string(args)}
}

// Pass notes that a hook lets a call go on, once the host's user has answered some rules.
func (b Box) Pass(c Call, revision string, rules []string) error {
	if c.Host == "" {
		return nil
	}
	return b.Put(passed{c.Server, c.Tool, revision, rules}, c.key()...)
}

// Passed returns nil unless a hook has passed the call. Each pass is good once.
func (b Box) Passed(c Call) *pb.Resumption {
	if c.Host == "" || b == "" {
		return nil
	}
	if _, err := os.Stat(string(b)); err != nil { // no hook has run, which spares reading the arguments
		return nil
	}
	var p passed
	if !b.Take(&p, c.key()...) || c.Server != "" && c.Server != p.Server {
		return nil
	}
	if p.Tool != c.Tool { // the hook may have missed the tool's limit
		p.Revision += " by another name"
	}
	return &pb.Resumption{ApprovedRules: p.Rules, HookRevision: p.Revision}
}
