package pdp_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestMalformedCallsAndLimits(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", `{allowed_dirs: [/], admit: profiled, tools: {batch: {args: {"verbs[]": method}}}}`)
	repeat := strings.Repeat
	nested := func(depth int) *pb.DecideRequest {
		return call("echo", repeat(`{"a":`, depth)+"1"+repeat("}", depth))
	}
	holding := func(v *structpb.Value, depth int) *pb.DecideRequest {
		for range depth {
			v = structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{"a": v}})
		}
		return &pb.DecideRequest{Tool: "echo", Args: v.GetStructValue()}
	}
	batch := func(n int) *pb.DecideRequest { return call("batch", `{"verbs":["GET"`+repeat(`,"GET"`, n-1)+`]}`) }
	path := func(bytes int) *pb.DecideRequest { return call("read_file", `{"path":"`+repeat("/", bytes)+`"}`) }
	const allowed, invalid = "allow tool.auto", "deny call.invalid"
	tests := []struct {
		name string
		call *pb.DecideRequest
		want string
	}{
		{"no arguments", call("echo", ""), allowed},
		{"null arguments", call("echo", "null"), allowed},
		{"null arguments for a role", call("read_file", "null"), "deny args.missing"},
		{"no request", nil, invalid},
		{"no tool", call("", "{}"), invalid},
		{"an array", call("echo", "[]"), invalid},
		{"cut short", call("echo", `{"a":`), invalid},
		{"two documents", call("echo", "{} {}"), invalid},
		{"not UTF-8", call("echo", "{\"a\":\"\xff\"}"), invalid},
		{"both forms", &pb.DecideRequest{Tool: "echo", ArgsJson: "{}", Args: &structpb.Struct{}}, invalid},
		{"not a number", holding(structpb.NewNumberValue(math.NaN()), 1), invalid},
		{"no kind", holding(&structpb.Value{}, 1), invalid},
		{"bad cwd", &pb.DecideRequest{Tool: "echo", Cwd: "a\x00"}, invalid},
		{"bad schema", &pb.DecideRequest{Tool: "echo", InputSchemaJson: "{"}, invalid},

		{"the tool stage", &pb.DecideRequest{Tool: "echo", Stage: "tool", Kind: "tool"}, allowed},
		{"another stage", &pb.DecideRequest{Tool: "echo", Stage: "output"}, invalid},
		{"a resource with a tool", &pb.DecideRequest{Tool: "echo", Kind: "resource"}, "deny call.invalid"},
		{"unknown stage", &pb.DecideRequest{Tool: "echo", Stage: "Tool"}, invalid},
		{"unknown kind", &pb.DecideRequest{Tool: "echo", Kind: "tools"}, invalid},

		{"deep", nested(128), allowed},
		{"too deep", nested(129), invalid},
		{"deep Struct", holding(structpb.NewNullValue(), 128), allowed},
		{"too deep a Struct", holding(structpb.NewNullValue(), 129), invalid},
		{"too many values", call("echo", `{"a":[0`+repeat(",0", 1_000_000)+`]}`), invalid},
		{"too large", call("echo", "{}"+repeat(" ", pb.MaxMessageSize)), invalid},
		{"large number", call("echo", `{"a":1e1000}`), allowed},
		{"too large a number", call("echo", `{"a":1e1001}`), invalid},
		{"long name", &pb.DecideRequest{Tool: "echo", Server: repeat("s", 512)}, allowed},
		{"too long a name", &pb.DecideRequest{Tool: "echo", Server: repeat("s", 513)}, invalid},
		{"too large a schema", &pb.DecideRequest{Tool: "echo", InputSchemaJson: "{}" + repeat(" ", 1<<20)}, invalid},
		{"many items", batch(10_000), allowed},
		{"too many items", batch(10_001), "deny args.limit"},
		{"long path", call("list_directory", path(4096).GetArgsJson()), allowed},
		{"too long a path", path(4097), "deny path.unresolved"},
	}
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, "rules.yaml", engine)
			for _, test := range tests {
				if d := decide(t, p, test.call); outcome(d) != test.want {
					t.Errorf("%s: got %s (%s), want %s", test.name, outcome(d), d.GetReason(), test.want)
				}
			}
		})
	}
}

func TestWalkBound(t *testing.T) {
	enterTempDir(t)
	const tools = "allowed_dirs: [.]\ntools: {read_file: {}, delete_file: {mode: auto}}\n"
	files{"plain.yaml": tools, "globs.yaml": tools + `forbidden_dirs: ["**/.env"]`, "big/one-more": ""}.create(t)
	for i := range 10_000 {
		must(t, os.Link("big/one-more", fmt.Sprint("big/", i))) // quicker than a new file
	}
	read, remove := call("read_file", `{"path":"big"}`), call("delete_file", `{"path":"big"}`)
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			plain, globs := open(t, "plain.yaml", engine), open(t, "globs.yaml", engine)
			create(t, "big/one-more", "")
			expect(t, plain, remove, "ask path.subtree")
			expect(t, globs, read, "ask path.subtree")
			expect(t, plain, read, "allow tool.auto")
			must(t, os.Remove("big/one-more"))
			expect(t, globs, read, "allow tool.auto")
		})
	}
}
