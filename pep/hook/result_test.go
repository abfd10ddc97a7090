package hook_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/hook"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestResultComesWithItsCall(t *testing.T) {
	const (
		read   = `"tool_use_id":"1","tool_name":"Read","tool_input":{"file_path":"/a"}`
		patch  = `"tool_use_id":"1","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Delete File: a\n*** End Patch"}`
		gemini = `"tool_name":"list_directory","tool_input":{"dir_path":"/a"}`
		pi     = `"toolCallId":"1","toolName":"write","input":{"path":"/a"}`
	)
	for _, test := range []struct {
		host, before, after string
		want                []string
	}{
		{"claude-code", read, `"hook_event_name":"PostToolUse","tool_response":"text",` + read, []string{`tool Read {"file_path":"/a"} d1`, "d1 ok"}},
		{"claude-code", read, `"hook_event_name":"PostToolUse",` + read, []string{`tool Read {"file_path":"/a"} d1`, "d1 ok"}},
		{"claude-code", read, `"hook_event_name":"PostToolUseFailure","error":"no",` + read, []string{`tool Read {"file_path":"/a"} d1 failed`, "d1 error"}},
		{"claude-code", read, `"hook_event_name":"PostToolUseFailure","error":"no","is_interrupt":true,` + read, []string{`message Read {"file_path":"/a"} d1`, "d1 cancelled"}},
		{"codex", patch, `"hook_event_name":"PostToolUse","tool_response":"done",` + patch, []string{`tool Delete {"file_path":"a"} d1`, "d1 ok"}},
		{"gemini", gemini, `"hook_event_name":"AfterTool","tool_response":{"error":{"message":"no"}},` + gemini, []string{`tool LS {"path":"/a"} d1 failed`, "d1 error"}},
		{
			"opencode", `"input":{"tool":"read","callID":"1"},"output":{"args":{"filePath":"/a"}}`,
			`"on":"after","input":{"tool":"read","callID":"1","args":{"filePath":"/a"}},"output":{"output":""}`, []string{`tool Read {"file_path":"/a"} d1`, "d1 ok"},
		},
		{"pi", pi, `"type":"tool_result","isError":true,"content":[],` + pi, []string{`tool Write {"file_path":"/a"} d1 failed`, "d1 error"}},
	} {
		t.Run(test.host, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			options := hook.Options{Folder: t.TempDir(), Context: `{"env":"ci"}`}
			point := &pdptest.Recorder{Before: func(r *pb.DecideRequest) {
				if r.ContextJson != options.Context {
					t.Errorf("the context is %q", r.ContextJson)
				}
			}}
			host := hook.Hosts[slices.IndexFunc(hook.Hosts, func(h hook.Host) bool { return h.Name == test.host })]
			for _, event := range []string{test.before, test.after} {
				out, err := host.Answer(t.Context(), func() (pep.Decider, error) { return point, nil }, strings.NewReader("{"+event+"}"), options)
				if err != nil || out != nil {
					t.Fatalf("%s: got %s (%v)", event, out, err)
				}
			}
			point.Expect(t, test.want...)
		})
	}
}
