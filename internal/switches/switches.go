// Package switches says which tools an operator's switch is for, and which calls a stop.
package switches

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/toolglob"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Names reports whether a switch is for a tool, whoever calls it.
func Names(s *pb.Switch, server, tool string, aliases []string) bool {
	return NamesServer(s, server) && NamesTool(s, tool, aliases)
}

// NamesTool is [Names] for any server.
func NamesTool(s *pb.Switch, tool string, aliases []string) bool {
	return matches(s.Tool, tool) || slices.ContainsFunc(aliases, func(alias string) bool { return matches(s.Tool, alias) })
}

// NamesServer is [Names] for any tool. It takes a derived name's label for that name, so that a server stays disabled
// when its command line changes. That enables nothing, since a label is not the operator's choice.
func NamesServer(s *pb.Switch, server string) bool {
	switch {
	case s.Server == nil || matches(*s.Server, server):
		return true
	case *s.Server == "":
		return servername.Given(server) == ""
	}
	label := servername.Label(server)
	return label != "" && (!s.Enabled || toolglob.Is(s.Tool)) && matches(*s.Server, label)
}

// CheckGlob refuses one that is malformed, and so would match nothing.
func CheckGlob(name string) error {
	if toolglob.Is(name) && !toolglob.IsValid(name) {
		return fmt.Errorf(`%.80q is not a valid glob: close each [, or put \ before it`, name)
	}
	return nil
}

func matches(glob, name string) bool {
	return glob == name || toolglob.Is(glob) && toolglob.Match(glob, name)
}

// Halts reports whether a stop is for a call. It takes a caller with no ID also by the word that listings show.
func Halts(stop *pb.Stop, caller, session, server string) bool {
	return (stop.Caller == nil || *stop.Caller == caller || *stop.Caller == cmp.Or(caller, "anonymous")) && (stop.Session == nil || *stop.Session == session) &&
		NamesServer(&pb.Switch{Server: stop.Server}, server)
}

// DescribeStop says what a stop halts.
func DescribeStop(stop *pb.Stop) string {
	var parts []string
	for _, one := range []struct {
		kind string
		name *string
	}{{"caller", stop.Caller}, {"session", stop.Session}, {"server", stop.Server}} {
		if one.name != nil {
			parts = append(parts, fmt.Sprintf("the %s %q", one.kind, *one.name))
		}
	}
	return cmp.Or(strings.Join(parts, " with "), "everything")
}
