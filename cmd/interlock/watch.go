package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/approver"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "watch", Short: "Show each call as it comes, and ask what to do", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "ask nothing, and print each approval as JSON whenever it changes")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		stream, err := admin.ListApprovals(ctx, &pb.ListApprovalsRequest{Watch: true})
		if *asJSON {
			return each(stream, err, func(next *pb.ListApprovalsResponse) error { return printApprovalJSON(next.GetApproval()) })
		}
		me, errStatus := admin.GetStatus(ctx, new(pb.GetStatusRequest))
		if errStatus != nil {
			return errStatus
		}
		changes, typed, ended := make(chan *pb.Approval), make(chan string), make(chan error, 2)
		go func() {
			ended <- each(stream, err, func(next *pb.ListApprovalsResponse) error {
				changes <- next.GetApproval()
				return nil
			})
		}()
		go func() {
			lines := bufio.NewScanner(os.Stdin)
			for lines.Scan() {
				typed <- lines.Text()
			}
			ended <- lines.Err()
		}()
		fmt.Println("Waiting for calls. Ctrl-C ends this.")
		for w := (watcher{admin: admin, me: me, passed: map[string]bool{}}); ; w.showNext() {
			select {
			case a := <-changes:
				w.changed(a)
			case line := <-typed:
				w.typed(ctx, line)
			case err := <-ended:
				return err
			}
		}
	}).run
	return cmd
}

// A watcher asks about one approval at a time.
type watcher struct {
	admin   *pdp.Admin
	me      *pb.GetStatusResponse
	waiting []*pb.Approval
	passed  map[string]bool // pending ones that this person is done with
	shown   *pb.Approval
	// gone says that the one shown has ended, while an answer to it may be half typed.
	gone bool
}

func (w *watcher) person() approver.Person {
	return approver.Person{Name: w.me.Operator, Groups: w.me.Groups}
}

// choices offers only what this person can do with the approval that is shown.
func (w *watcher) choices() string {
	if err := w.person().CheckApprove(w.shown); err != nil {
		return "You cannot approve it: " + wire.Visible(err.Error()) + ".\nn [COMMENT] denies, s skips: "
	}
	if approver.CheckGrant(w.shown) != nil {
		return "y approves, n [COMMENT] denies, s skips: "
	}
	return "y approves, n [COMMENT] denies, a time such as 10m approves the tool for that long, s skips: "
}

// checkAnswer returns why this person can give no answer at all, or nil.
func (w *watcher) checkAnswer(a *pb.Approval) error {
	if w.me.Role == "viewer" {
		return errors.New("your role is viewer")
	}
	return w.person().CheckDeny(a)
}

// showNext goes on past the approvals that this person cannot answer.
func (w *watcher) showNext() {
	for w.shown == nil && len(w.waiting) > 0 {
		next := w.waiting[0]
		w.waiting = w.waiting[1:]
		fmt.Println()
		_ = printApproval(next) // there is nowhere to report a broken terminal
		if err := w.checkAnswer(next); err != nil {
			fmt.Printf("You cannot answer it: %s.\n", wire.Visible(err.Error()))
			w.passed[next.Id] = true
			continue
		}
		w.shown = next
		fmt.Print(w.choices())
	}
}

func (w *watcher) changed(a *pb.Approval) {
	at, pending := slices.IndexFunc(w.waiting, func(other *pb.Approval) bool { return other.Id == a.Id }), a.State == pb.ApprovalPending
	switch {
	case a.Id == w.shown.GetId():
		if !pending && !w.gone {
			w.gone = true
			fmt.Printf("\nThat one has ended (%s).\n", a.State)
		}
	case !pending:
		delete(w.passed, a.Id)
		if at >= 0 {
			w.waiting = slices.Delete(w.waiting, at, at+1)
		}
	case at >= 0:
		w.waiting[at] = a
	case !w.passed[a.Id]:
		w.waiting = append(w.waiting, a)
	}
	if w.gone && len(w.waiting) > 0 {
		fmt.Printf("Calls waiting: %d. Press Enter to see the next.\n", len(w.waiting))
	}
}

// typed never applies a line to a call that the person has not been shown.
func (w *watcher) typed(ctx context.Context, line string) {
	if w.shown == nil || w.gone {
		w.shown, w.gone = nil, false
		return
	}
	word, comment, _ := strings.Cut(strings.TrimSpace(line), " ")
	request := &pb.AnswerApprovalRequest{Id: w.shown.Id, Comment: strings.TrimSpace(comment)}
	grant, errTime := time.ParseDuration(word)
	switch word = strings.ToLower(word); {
	case word == "y" || word == "yes":
		request.Approve = true
	case errTime == nil:
		request.Approve, request.Grant = true, durationpb.New(grant)
	case word == "s":
		request = nil
	case word != "n" && word != "no":
		fmt.Print(w.choices())
		return
	}
	if request != nil {
		if err := answer(ctx, w.admin, request); err != nil {
			fmt.Printf("%s\n%s", wire.Visible(status.Convert(err).Message()), w.choices())
			return
		}
	}
	w.passed[w.shown.Id] = true
	w.shown = nil
}
