package httpapi

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/internal/rawjson"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// callOf reads an AuthZEN evaluation as a tool call.
func callOf(request node) (*pb.DecideRequest, error) {
	subject, action, resource, context := request.object("subject"), request.object("action"), request.object("resource"), request.object("context")
	subject.required("type")
	resource.required("type")
	if name := action.required("name"); isOtherMethod(name) {
		request.fail("action.name is %.40q, but only tools/call is decided here", name)
	}
	caller := subject.object("properties")
	call := &pb.DecideRequest{
		Principal: &pb.Principal{
			Id:     subject.required("id"),
			Roles:  field[[]string](caller, "roles", "an array of strings"),
			Scopes: field[[]string](caller, "scopes", "an array of strings"),
			// A client that is believed on roles is believed on the other properties too.
			ClaimsJson: string(subject.value("properties")),
		},
		Tool: resource.required("id"), Server: resource.object("properties").text("server"),
		ArgsJson: string(action.object("properties").value("arguments")),
		Cwd:      context.text("cwd"), Session: context.text("session"), ContextJson: string(request.value("context")),
	}
	// AuthZEN lets a client ignore the context of a decision, where the arguments to forward are.
	if !field[bool](context, "accepts_rewrite", "true or false") {
		call.OnRewrite = pb.EffectDeny
	}
	return call, *request.fault
}

// isOtherMethod reports whether an action is a method of MCP that calls no tool. All but two have a slash.
func isOtherMethod(name string) bool {
	return strings.Contains(name, "/") && name != "tools/call" || strings.EqualFold(name, "initialize") || strings.EqualFold(name, "ping")
}

// A node is an object in a request. All that are read from it share its first fault.
type node struct {
	members rawjson.Object
	path    string // such as "subject."
	fault   *error
}

func parseNode(what string, text []byte) node {
	members, err := rawjson.ParseObject(text)
	n := node{members: members, fault: new(error)}
	if err != nil {
		n.fail("%s must be a JSON object: %v", what, err)
	}
	return n
}

func (n node) fail(format string, args ...any) {
	if *n.fault == nil {
		*n.fault = fmt.Errorf(format, args...)
	}
}

// value returns nil for a member that is absent or null. Unknown members are
// ignored, but not a second spelling of a known one: that would go unchecked.
func (n node) value(name string) (v rawjson.Value) {
	for _, member := range n.members {
		if !strings.EqualFold(member.Name, name) {
			continue
		}
		if member.Name != name || v != nil {
			n.fail("%s%s must occur once, and in lower case", n.path, name)
		}
		v = member.Value
	}
	if v.Kind() == 'n' {
		return nil
	}
	return v
}

func (n node) object(name string) node {
	inner := node{path: n.path + name + ".", fault: n.fault}
	if v := n.value(name); v != nil {
		var err error
		if inner.members, err = rawjson.ParseObject(v); err != nil {
			n.fail("%s%s must be an object", n.path, name)
		}
	}
	return inner
}

func field[T any](n node, name, kind string) (t T) {
	if v := n.value(name); v != nil && json.Unmarshal(v, &t) != nil {
		n.fail("%s%s must be %s", n.path, name, kind)
	}
	return t
}

func (n node) text(name string) string { return field[string](n, name, "a string") }

func (n node) required(name string) string {
	text := n.text(name)
	if text == "" {
		n.fail("%s%s is missing", n.path, name)
	}
	return text
}
