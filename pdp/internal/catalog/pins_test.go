package catalog_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func open(t *testing.T, settings string) *point.Revision {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := point.OpenPath(&path, point.Options{State: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p.Current()
}

// A query under a context that has ended would fail.
func TestAnUnchangedDefinitionCostsNoQuery(t *testing.T) {
	g := open(t, "changed_tools: hold\ndefault: allow")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	request := &pb.FilterToolsRequest{Tools: []*pb.Tool{{Name: "send", DefinitionJson: "{}"}}}
	if _, err := g.Catalog.FilterTools(ended, request); err == nil {
		t.Error("a tool was listed though it could not be compared")
	}
	for _, ctx := range []context.Context{t.Context(), ended} {
		if listed, err := g.Catalog.FilterTools(ctx, request); err != nil || !listed.Tools[0].Visible {
			t.Errorf("got %v, %v", listed, err)
		}
	}
	if d := g.Serve(ended, &pb.DecideRequest{Tool: "send"}); d.Effect != pb.EffectAllow {
		t.Errorf("got %v", d)
	}
}
