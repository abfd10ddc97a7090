package gosdk_test

import (
	"context"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/pdptest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestResultComesWithItsCall(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture) {
		point := &pdptest.Recorder{Before: func(r *pb.DecideRequest) {
			if claims := r.Principal.GetClaimsJson(); r.Tool != "" && claims != `{"roles":["dev"]}` {
				t.Errorf("the claims are %s", claims)
			}
		}}
		f.add("get")
		f.server.AddTool(&mcp.Tool{Name: "fail", InputSchema: anyObject}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errors.New("no")
		})
		f.start(&pdptest.Point{Decider: point})
		_, err := f.CallTool(t.Context(), &mcp.CallToolParams{Name: "get", Arguments: map[string]int{"id": 1}})
		must(t, err)
		if _, err := f.CallTool(t.Context(), &mcp.CallToolParams{Name: "fail"}); err == nil {
			t.Error("the tool did not fail")
		}
		want := []string{`tool get {"id":1} d1`, "d1 ok", "message fail {} d2 failed", "d2 error"}
		if f.version == modern { // the SDK acknowledges the client's subscription
			want = append([]string{"message"}, want...)
		}
		point.Expect(t, want...)
	})
}
