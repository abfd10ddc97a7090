package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/internal/wire"
)

// admission returns a wrap.Options' Admit. It signs in where a server needs that and a person agrees.
func admission(ctx context.Context, dryRun bool) func(server, address string) error {
	const anyway = "wrap it all the same with --no-login"
	return func(server, address string) error {
		store, err := login.UsersStore()
		if err != nil {
			return err
		}
		account, unfit := login.NewAccount(address, "")
		if unfit != nil {
			account = login.Account{URL: address} // it can be asked, though it cannot be given a token
		}
		switch needs, err := store.NeedsSignIn(ctx, account); {
		case err != nil:
			return fmt.Errorf("it is not known whether it needs a sign-in (%w): try again later, or %s", err, anyway)
		case !needs:
			return nil
		case unfit != nil:
			return fmt.Errorf("it needs a sign-in, but %w", unfit)
		case !dryRun && agrees(fmt.Sprintf("%s asks for a sign-in. Sign in to %s now?", server, account.Host())):
			return signIn(ctx, store, account, login.Options{}, true)
		case account.Server() != account.URL: // the command would have an ID, of which the store knows nothing yet
			return errors.New("it asks for a sign-in: run `interlock login` with its URL and wrap again, or " + anyway)
		default:
			return fmt.Errorf("it asks for a sign-in: run `%s` and wrap again, or %s", account.Command(), anyway)
		}
	}
}

// agrees is false where there is no terminal to ask at.
func agrees(question string) bool {
	if !onTerminal() || !isatty.IsTerminal(os.Stdin.Fd()) {
		return false
	}
	fmt.Print(wire.Visible(question) + " [Y/n] ")
	answer, open := <-typedLines()
	return open && slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
