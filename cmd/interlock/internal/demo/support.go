package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/mcpgo"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var orders = map[string]string{"A-1": `{"status":"delivered","total":40}`, "A-2": `{"status":"shipped","total":15}`}

func supportScript() []step {
	lookUp := func(order string) step { return step{"allow", "get_order", map[string]any{"id": order}} }
	refund := func(effect, order string, amount int) step {
		return step{effect, "refund", map[string]any{"order": order, "amount": amount}}
	}
	return []step{
		refund("deny", "A-1", 40), lookUp("A-1"), refund("deny", "A-1", 400), refund("allow", "A-1", 40), refund("deny", "A-1", 40),
		lookUp("A-2"), refund("deny", "A-2", 15),
	}
}

// playSupport has an agent refund orders under the ready policy support, at a shop that checks nothing.
func playSupport(ctx context.Context, out io.Writer, dir string) (err error) {
	folder := filepath.Join(dir, "support")
	preset, _ := fs.Sub(bundles.FS, "support") // the name is valid
	if err := os.CopyFS(folder, preset); err != nil {
		return err
	}
	point, err := servePolicy(dir, folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, point.stop()) }()

	var refunded []string
	shop := newShop(&refunded)
	mcpgo.Protect(shop, pep.New(point, pep.WithLogger(slog.New(slog.DiscardHandler))))
	a, err := connect(ctx, shop, point)
	if err != nil {
		return err
	}
	defer a.Close()

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Rules can remember results. Under the ready policy support, a refund must fit the order that was looked up:\n\n  EFFECT\tRULE\tCALL\n")
	for _, s := range supportScript() {
		o, err := a.call(ctx, s)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "  %s\t%s\t%s %s", o.effect, o.rule, s.tool, o.args)
		if o.effect == pb.EffectAllow {
			fmt.Fprint(table, " gives ", o.text)
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "\nThe shop has made these refunds: %v\n\n", refunded)
	return table.Flush()
}

// newShop returns a server for one call at a time.
func newShop(refunded *[]string) *server.MCPServer {
	s := server.NewMCPServer("shop", "1.0.0")
	s.AddTool(mcp.NewTool("get_order", mcp.WithString("id")), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(orders[r.GetString("id", "")]), nil
	})
	s.AddTool(mcp.NewTool("refund", mcp.WithString("order"), mcp.WithNumber("amount")), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		*refunded = append(*refunded, r.GetString("order", ""))
		return mcp.NewToolResultText("refunded"), nil
	})
	return s
}
