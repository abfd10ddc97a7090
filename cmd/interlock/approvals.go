package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/approver"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func approvalsCommand() *cobra.Command {
	return operating("approvals", "See and answer the calls that wait for a person",
		listApprovalsCommand(), showApprovalCommand(), answerCommand(true), answerCommand(false), watchCommand())
}

func listApprovalsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the pending approvals", Args: cobra.NoArgs}
	asJSON, all := jsonFlag(cmd), cmd.Flags().Bool("all", false, "also list those that have ended in the last day")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		table, rows := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), 0
		stream, err := admin.ListApprovals(ctx, &pb.ListApprovalsRequest{All: *all})
		err = each(stream, err, func(next *pb.ListApprovalsResponse) error {
			a := next.GetApproval()
			if *asJSON {
				return printApprovalJSON(a)
			}
			rows++
			if rows == 1 {
				fmt.Fprintln(table, "ID\tSTATE\tCALLER\tTOOL\tRISK\tRULES\tARGUMENTS")
			}
			return printRow(table, a.Id, stateOf(a)+waitsFor(a), cmp.Or(a.Caller, "-"), subject(a), a.Risk, strings.Join(a.Rules, ","), brief(a.ArgsJson))
		})
		if err == nil && rows == 0 && !*asJSON {
			fmt.Fprintln(os.Stderr, "No call is waiting.")
		}
		return errors.Join(err, table.Flush())
	}).run
	return cmd
}

func showApprovalCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show all of one approval", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, args []string) error {
		stream, err := admin.ListApprovals(ctx, &pb.ListApprovalsRequest{Id: cmp.Or(args[0], "none")})
		return each(stream, err, func(next *pb.ListApprovalsResponse) error {
			if *asJSON {
				return printApprovalJSON(next.GetApproval())
			}
			return printApproval(next.GetApproval())
		})
	}).run
	return cmd
}

func answerCommand(approve bool) *cobra.Command {
	cmd := &cobra.Command{Use: "deny ID", Short: "Refuse a call", Args: cobra.ExactArgs(1)}
	request := &pb.AnswerApprovalRequest{Approve: approve}
	cmd.Flags().StringVar(&request.Comment, "comment", "", "`TEXT` for the audit log, and after a denial for the agent")
	var grant time.Duration
	if approve {
		cmd.Use, cmd.Short = "approve ID", "Let a call run once"
		cmd.Flags().DurationVar(&grant, "for", 0, "also answer the same rules for this caller's further calls of the tool, for a `TIME`, such as 10m")
	}
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, args []string) error {
		request.Id = args[0]
		if cmd.Flags().Changed("for") {
			request.Grant = durationpb.New(grant)
		}
		return answer(ctx, admin, request)
	}).run
	return cmd
}

func answer(ctx context.Context, admin *pdp.Admin, request *pb.AnswerApprovalRequest) error {
	response, err := admin.AnswerApproval(ctx, request)
	if err != nil {
		return err
	}
	a, outcome := response.GetApproval(), "Approved"
	switch {
	case a.State == pb.ApprovalPending && (len(a.Quorums) > 0 || int(a.ApproversNeeded)-len(a.Approvers) > 1):
		outcome = "Others must also approve (" + approver.Awaited(a) + ")"
	case a.State == pb.ApprovalPending:
		outcome = "Another person must also approve"
	case !request.Approve:
		outcome = "Denied"
	}
	_, err = fmt.Printf("%s: %s\n", wire.Visible(outcome), wire.Visible(subject(a)))
	return err
}

func subject(a *pb.Approval) string {
	if a.Kind == pb.KindEnable {
		return "enable " + toolName(a.Server, a.Tool)
	}
	return wire.Name(a.Kind, a.Server, a.Tool)
}

func stateOf(a *pb.Approval) string {
	if a.State != pb.ApprovalPending {
		return a.State
	}
	return fmt.Sprintf("%v left", time.Until(a.Deadline.AsTime()).Round(time.Second))
}

// waitsFor is empty for an approval that any one person can give.
func waitsFor(a *pb.Approval) string {
	if a.State != pb.ApprovalPending || len(a.Quorums) == 0 && a.ApproversNeeded < 2 {
		return ""
	}
	text := ", needs " + approver.Awaited(a)
	if len(a.Approvers) > 0 {
		text += ", has " + strings.Join(a.Approvers, " and ")
	}
	return text
}

func describeQuorum(q *pb.Quorum) string {
	text := strings.TrimSpace(fmt.Sprintf("%s: %d of %d %s", q.Group, len(q.Approvers), q.Needed, strings.Join(q.Approvers, ", ")))
	if len(q.Members) > 0 {
		text += " (listed: " + strings.Join(q.Members, ", ") + ")"
	}
	return text
}

func printApproval(a *pb.Approval) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var approvers string
	if a.ApproversNeeded > 1 || len(a.Approvers) > 0 {
		approvers = fmt.Sprintf("%d of %d %s", len(a.Approvers), a.ApproversNeeded, strings.Join(a.Approvers, ", "))
	}
	rows := [][]string{
		{"Approval", a.Id + " (" + stateOf(a) + ")"}, {"Caller", cmp.Or(a.Caller, "anonymous")}, {"Tool", subject(a)}, {"Folder", a.Cwd},
		{"Risk", a.Risk}, {"Rules", strings.Join(a.Rules, ", ")}, {"Reason", a.Reason}, {"Approved by", approvers}, {"Denied by", a.DeniedBy},
	}
	for _, q := range a.Quorums {
		rows = append(rows, []string{"Group", describeQuorum(q)})
	}
	var err error
	for _, row := range append(rows, []string{"Arguments", a.ArgsJson}) {
		if row[1] != "" {
			err = errors.Join(err, printRow(table, row...))
		}
	}
	return errors.Join(err, table.Flush())
}

func printApprovalJSON(a *pb.Approval) error {
	quorums := []map[string]any{}
	for _, q := range a.Quorums {
		quorums = append(quorums, map[string]any{
			"group": q.Group, "needed": q.Needed, "members": append([]string{}, q.Members...), "approvers": append([]string{}, q.Approvers...),
		})
	}
	return printJSON(map[string]any{
		"id": a.Id, "state": a.State, "kind": a.Kind, "caller": a.Caller, "server": a.Server, "tool": a.Tool, "session": a.Session, "cwd": a.Cwd,
		"args": arguments(a.ArgsJson), "rule": a.Rules[0], "rules": a.Rules, "reason": a.Reason, "risk": a.Risk, "decision_id": a.DecisionId,
		"created": a.Created.AsTime(), "deadline": a.Deadline.AsTime(), "approvers_needed": a.ApproversNeeded,
		"approvers": append([]string{}, a.Approvers...), "denied_by": a.DeniedBy, "comment": a.Comment, "quorums": quorums,
	})
}
