package gate

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A query under a context that has ended would fail.
func TestAnUnchangedDefinitionCostsNoQuery(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte("changed_tools: hold\ndefault: allow"), 0o600); err != nil {
		t.Fatal(err)
	}
	g, err := Open(&path, Options{State: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	request := &pb.FilterToolsRequest{Tools: []*pb.Tool{{Name: "send", DefinitionJson: "{}"}}}
	if _, err := g.FilterTools(ended, request); err == nil {
		t.Error("a tool was listed though it could not be compared")
	}
	for _, ctx := range []context.Context{t.Context(), ended} {
		if listed, err := g.FilterTools(ctx, request); err != nil || !listed.Tools[0].Visible {
			t.Errorf("got %v, %v", listed, err)
		}
	}
	if d := g.Decide(ended, &pb.DecideRequest{Tool: "send"}); d.Effect != pb.EffectAllow {
		t.Errorf("got %v", d)
	}
}
