package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// optionalFlag returns what gives nil for a flag that is not there. An empty value is one like any other.
func optionalFlag(cmd *cobra.Command, name, usage string) func() *string {
	text := cmd.Flags().String(name, "", usage)
	return func() *string {
		if !cmd.Flags().Changed(name) {
			return nil
		}
		return text
	}
}

func selectorFlags(cmd *cobra.Command) func() *pb.Stop {
	caller := optionalFlag(cmd, "caller", "only the caller with this `ID`, or with anonymous those that have none")
	session := optionalFlag(cmd, "session", "only the session with this `NAME`")
	server := optionalFlag(cmd, "server", "only the server with this `NAME`, which may be a glob")
	return func() *pb.Stop { return &pb.Stop{Caller: caller(), Session: session(), Server: server()} }
}

func stopCommand() *cobra.Command {
	cmd := adminFlags(&cobra.Command{Use: "stop", Short: "Deny everything, or one caller, session or server, until resume", Args: cobra.NoArgs})
	selector := selectorFlags(cmd)
	comment := cmd.Flags().String("comment", "", "a `TEXT` for the audit log, and for the reason of each denial")
	list := cmd.Flags().Bool("list", false, "only show the stops in force")
	for _, other := range []string{"caller", "session", "server", "comment"} {
		cmd.MarkFlagsMutuallyExclusive("list", other)
	}
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		if *list {
			return listStops(ctx, admin)
		}
		s := selector()
		response, err := admin.Stop(ctx, &pb.StopRequest{Caller: s.Caller, Session: s.Session, Server: s.Server, Comment: *comment})
		if err != nil {
			return err
		}
		if now, err := admin.GetStatus(ctx, new(pb.GetStatusRequest)); err == nil && len(now.GetPolicies()) == 0 {
			return errors.New("the stop is stored, but halts nothing yet: no decision point has used this state. Check --state and $INTERLOCK_STATE")
		}
		fmt.Println(wire.Visible(fmt.Sprintf("Stopped %s. Held calls withdrawn: %d.", switches.DescribeStop(s), response.GetWithdrawn())))
		warnOfTypo(response.GetCaveat())
		return nil
	}).run
	return cmd
}

// warnOfTypo prints the caveat of a stop or a switch, if it has one.
func warnOfTypo(caveat string) {
	if caveat != "" {
		fmt.Fprintln(os.Stderr, wire.Visible(caveat), "`interlock audit list --json` shows the names.")
	}
}

func listStops(ctx context.Context, admin *pdp.Admin) error {
	now, err := admin.GetStatus(ctx, new(pb.GetStatusRequest))
	if err == nil && len(now.GetStops()) == 0 {
		fmt.Println("Nothing is stopped.")
	}
	printStops(os.Stdout, "Stopped", now.GetStops())
	return err
}

func printStops(out io.Writer, heading string, stops []*pb.Stop) {
	for _, s := range stops {
		text := fmt.Sprintf("%s: %s, by %s since %s", heading, switches.DescribeStop(s), s.Operator, s.Since.AsTime().Local().Format(time.DateTime))
		fmt.Fprintln(out, wire.Visible(strings.TrimSuffix(text+": "+s.Comment, ": ")))
	}
}

func resumeCommand() *cobra.Command {
	cmd := adminFlags(&cobra.Command{Use: "resume", Short: "Lift the stop that was made with the same flags", Args: cobra.NoArgs})
	selector := selectorFlags(cmd)
	all := cmd.Flags().Bool("all", false, "lift every stop")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		s := selector()
		response, err := admin.Resume(ctx, &pb.ResumeRequest{Caller: s.Caller, Session: s.Session, Server: s.Server, All: *all})
		if status.Code(err) == codes.NotFound {
			now, _ := admin.GetStatus(ctx, new(pb.GetStatusRequest)) // it is only a hint
			printStops(os.Stderr, "Stopped", now.GetStops())
			if len(now.GetStops()) == 0 {
				return errors.New("nothing is stopped")
			}
			return errors.New("no stop has just these flags: give those of one, or --all")
		}
		if err != nil {
			return err
		}
		if *all {
			fmt.Println("Lifted every stop.")
			return nil
		}
		fmt.Println(wire.Visible("Lifted the stop of " + switches.DescribeStop(s) + "."))
		printStops(os.Stdout, "Still stopped", response.GetRemaining())
		return nil
	}).run
	return cmd
}
