package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func auditCommand() *cobra.Command {
	return operating("audit", "Read and check the log of decisions and actions", listAuditCommand(), verifyCommand())
}

func listAuditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List records, oldest first", Args: cobra.NoArgs}
	asJSON, request, flags := jsonFlag(cmd), new(pb.ListAuditRequest), cmd.Flags()
	for name, into := range map[string]*string{
		"id": &request.Id, "caller": &request.Caller, "session": &request.Session, "server": &request.Server, "tool": &request.Tool, "rule": &request.Rule,
		"kind": &request.Kind,
	} {
		flags.StringVar(into, name, "", "only records with this `"+strings.ToUpper(name)+"`")
	}
	flags.Func("effect", "only decisions with this `EFFECT`", func(effect string) error {
		if request.Effect = strings.ToLower(effect); !slices.Contains([]string{pb.EffectAllow, pb.EffectAsk, pb.EffectDeny}, request.Effect) {
			return fmt.Errorf("it must be %s, %s or %s", pb.EffectAllow, pb.EffectAsk, pb.EffectDeny)
		}
		return nil
	})
	sinceFlag(cmd, func(since time.Time) { request.Since = timestamppb.New(since) })
	flags.Int32Var(&request.Last, "last", 0, "only the newest `N`")
	flags.BoolVar(&request.All, "all", false, "also outputs that passed with no finding, and outcomes as records of their own")
	flags.BoolVarP(&request.Follow, "follow", "f", false, "go on to print new records")
	flags.StringVar(&request.Cursor, "cursor", "", "only records after the line of --json that has this `CURSOR`")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		stream, err := admin.ListAudit(ctx, request)
		return each(stream, err, func(next *pb.ListAuditResponse) error {
			if next.Missed > 0 {
				fmt.Fprintf(os.Stderr, "interlock: retention has removed %d records past the cursor before they were listed\n", next.Missed)
			}
			switch {
			case next.Record == nil:
				return nil
			case *asJSON:
				line := recordJSON(next.Record)
				line["cursor"] = next.Cursor
				return printJSON(line)
			default:
				return printRecord(next.Record)
			}
		})
	}).run
	return cmd
}

func sinceFlag(cmd *cobra.Command, set func(time.Time)) {
	cmd.Flags().Func("since", "only records of the last `TIME`, such as 2h, or from one such as 2030-01-31T09:00:00Z", func(text string) error {
		since, err := time.Parse(time.RFC3339, text)
		if age, errAge := time.ParseDuration(text); errAge == nil {
			since = time.Now().Add(-age)
		} else if err != nil {
			return errors.New("it must be a length of time such as 2h, or a time such as 2030-01-31T09:00:00Z")
		}
		set(since)
		return nil
	})
}

func printRecord(r *pb.AuditRecord) error {
	parts := []string{r.Time.AsTime().Local().Format(time.DateTime), r.Id, fmt.Sprintf("%-7s", cmp.Or(r.Effect, r.Action, r.Kind))}
	add := func(before, text string) {
		if text != "" {
			parts = append(parts, before+text)
		}
	}
	if r.Stage != "tool" {
		add("", r.Stage)
	}
	if r.Effect != "" {
		add("", r.Action)
	}
	add("", wire.Name(r.CallKind, r.Server, r.Tool))
	if r.Kind == "difference" {
		add("candidate=", r.Shadow)
	} else {
		add("would=", r.Shadow)
	}
	add("rule=", strings.Join(r.Rules, ","))
	add("found=", strings.Join(r.Findings, ","))
	add("caller=", r.Caller)
	add("roles=", strings.Join(r.Roles, ","))
	add("by=", strings.Join(r.Approvers, ","))
	add("outcome=", r.Outcome)
	add("", brief(r.Args))
	if r.Effect == "" {
		add("revision=", r.Revision)
		add("", r.Reason)
	}
	_, err := fmt.Println(wire.Visible(strings.Join(parts, " ")))
	return err
}

func recordJSON(r *pb.AuditRecord) map[string]any {
	rule := ""
	if len(r.Rules) > 0 {
		rule = r.Rules[0]
	}
	list := func(texts []string) []string { return append([]string{}, texts...) }
	return map[string]any{
		"sequence": r.Sequence, "time": r.Time.AsTime(), "kind": r.Kind, "id": r.Id, "trace_id": r.TraceId, "caller": r.Caller,
		"session": r.Session, "server": r.Server, "tool": r.Tool, "stage": r.Stage, "args": arguments(cmp.Or(r.Args, "null")),
		"effect": r.Effect, "rule": rule, "rules": list(r.Rules), "reason": r.Reason, "shadow": r.Shadow, "findings": list(r.Findings),
		"revision": r.Revision, "latency_ns": r.Latency.AsDuration(), "approval_id": r.ApprovalId, "approvers": list(r.Approvers),
		"call_kind": r.CallKind, "outcome": r.Outcome, "action": r.Action, "hash": r.Hash, "roles": list(r.Roles),
	}
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check that no record has been changed or removed; the status is 1 if one has", Args: cobra.NoArgs}
	noted := cmd.Flags().String("hash", "", "also check that the chain still holds a `HASH` that an earlier run printed")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if folder := cmd.Flag("state").Value.String(); folder != "" && !strings.HasPrefix(folder, "~") && !strings.Contains(folder, "://") {
			_, err = os.Stat(folder) // a mistyped folder must not pass for an empty log
		}
		return err
	}
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		result, err := admin.VerifyAudit(ctx, &pb.VerifyAuditRequest{Hash: *noted})
		if err != nil {
			return err
		}
		if result.Fault != "" {
			fmt.Printf("The chain is broken: %s.\n", result.Fault)
			return exitStatus(1)
		}
		if result.Records == 0 {
			_, err = fmt.Println("The log is empty.")
			return err
		}
		_, err = fmt.Printf("The chain is whole: %d records, up to the hash %s\n", result.Records, result.Head)
		return err
	}).run
	return cmd
}
