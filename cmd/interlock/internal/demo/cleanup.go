package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/mcpgo"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const cleanupPolicy = `allowed_dirs: [./cache]
audit: {durable: true}
tools:
  delete_file: {enabled: false, mode: ask}
`

// playCleanup has an agent ask for a tool, and an operator answer each of its calls.
func playCleanup(ctx context.Context, out io.Writer, dir string) (err error) {
	cache, state, file := filepath.Join(dir, "cache"), filepath.Join(dir, "state"), filepath.Join(dir, "cleanup.yaml")
	err = errors.Join(os.Mkdir(cache, 0o700), os.WriteFile(file, []byte(cleanupPolicy), 0o600))
	for _, name := range []string{"a.tmp", "b.tmp", "report.txt"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(cache, name), []byte("data"), 0o600))
	}
	if err != nil {
		return err
	}
	p, err := pdp.Open(file, pdp.WithState(state))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	admin, err := pdp.OpenAdmin(state, "operator")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, admin.Close()) }()

	s := newServer(nil)
	mcpgo.Protect(s, pep.New(autoAnswering{p, admin, out}, pep.WithRoot(cache), pep.WithLogger(slog.New(slog.DiscardHandler))))
	a, err := connect(ctx, s, nil)
	if err != nil {
		return err
	}
	defer a.Close()
	fmt.Fprintf(out, "With a state folder, an ask holds the call until a person answers, as `interlock approvals` does\n"+
		"from another terminal. A script plays that person here. The agent is to clean up *.tmp files, under:\n\n%s\n\n", indent(cleanupPolicy))
	if err := cleanUp(ctx, out, a); err != nil {
		return err
	}
	return showAudit(ctx, out, admin)
}

func cleanUp(ctx context.Context, out io.Writer, a *agent) error {
	list := func() error {
		listed, err := a.ListTools(ctx, mcp.ListToolsRequest{})
		if err == nil {
			fmt.Fprint(out, "  agent     sees the tools:")
			for _, tool := range listed.Tools {
				fmt.Fprint(out, " ", tool.Name)
			}
			fmt.Fprintln(out)
		}
		return err
	}
	call := func(tool, args string, refused bool) error {
		fmt.Fprintf(out, "  agent     calls %s %s\n", tool, args)
		result, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, RawArguments: []byte(args)}})
		if err = errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		text := mcp.GetTextFromContent(result.Content[0])
		if result.IsError != refused {
			return fmt.Errorf("%s %s: unexpected result: %s", tool, args, text)
		}
		_, err = fmt.Fprintf(out, "  agent     is told: %s\n", text)
		return err
	}
	return errors.Join(
		list(),
		call("interlock_request_tool", `{"tool":"delete_file","reason":"to clean up *.tmp"}`, false),
		list(),
		call("delete_file", `{"path":"a.tmp"}`, false),
		call("delete_file", `{"path":"b.tmp"}`, false),
		call("delete_file", `{"path":"report.txt"}`, true),
	)
}

// autoAnswering is a decision point whose operator answers as soon as a call is held.
type autoAnswering struct {
	*pdp.PDP
	admin *pdp.Admin
	out   io.Writer
}

func (p autoAnswering) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	answer, verb := &pb.AnswerApprovalRequest{Id: request.GetApprovalId(), Approve: true}, "approves"
	if !strings.Contains(request.GetCall().GetArgsJson(), `.tmp"`) {
		answer.Approve = false
		answer.Comment = "That is no *.tmp file."
		verb = "denies"
	}
	if _, err := p.admin.AnswerApproval(ctx, answer); err != nil {
		return nil, err
	}
	fmt.Fprintf(p.out, "  operator  %s %s\n", verb, answer.Id)
	return p.PDP.AwaitApproval(ctx, request)
}

func showAudit(ctx context.Context, out io.Writer, admin *pdp.Admin) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nThe audit log, which `interlock audit list` prints:\n\n  EVENT\tRULE\tBY\tOUTCOME\tCALL\n")
	stream, err := admin.ListAudit(ctx, new(pb.ListAuditRequest))
	for err == nil {
		var next *pb.ListAuditResponse
		if next, err = stream.Recv(); err == nil {
			r := next.GetRecord()
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", strings.TrimSpace(r.Action+" "+r.Effect), cmp.Or(strings.Join(r.Rules, ","), "-"),
				cmp.Or(strings.Join(r.Approvers, ","), "-"), cmp.Or(r.Outcome, "-"), strings.TrimSpace(r.Tool+" "+r.Args))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	chain, err := admin.VerifyAudit(ctx, new(pb.VerifyAuditRequest))
	if err != nil {
		return err
	}
	if chain.Fault != "" {
		return errors.New("the audit log is broken: " + chain.Fault)
	}
	fmt.Fprint(table, "\nIts hash chain is whole.\n\n")
	return table.Flush()
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
}
