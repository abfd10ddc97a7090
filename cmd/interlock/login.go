package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/browser"
	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/internal/variables"
	"github.com/interlock/interlock/internal/wire"
)

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login (URL | ID | --list)",
		Short: "Sign in to a hosted MCP server, for the proxies that stand before it",
		Example: "  interlock login https://mcp.example.com/mcp\n" +
			"  interlock login https://mcp.example.com/mcp --client-credentials --client-id robot --client-secret-env INTERLOCK_SECRET",
		Args: cobra.MaximumNArgs(1),
	}
	var options login.Options
	var secretVariable, keyFile string
	flags, client, find := cmd.Flags(), &options.Client, accountFlag(cmd)
	flags.StringArrayVar(&options.Scopes, "scope", nil, "ask for this `SCOPE`; repeat it for more (default: what the server asks for)")
	flags.Func("client-id", "the `ID` of a client that you have registered (default: Interlock registers itself)", nonEmpty(&client.ID))
	flags.Func("client-secret-env", "the `VARIABLE` that holds that client's secret", nonEmpty(&secretVariable))
	flags.Func("client-key", "the PEM `FILE` that holds that client's private key", nonEmpty(&keyFile))
	flags.Func("client-metadata", "the `URL` of your client metadata document", nonEmpty(&client.Document))
	flags.Func("issuer", "refuse any authorization server but the one at this `URL`", nonEmpty(&client.Issuer))
	flags.Func("redirect-url", "the `URL` on this machine that the browser returns to (default: a free port)", nonEmpty(&client.Redirect))
	flags.BoolVar(&client.Machine, "client-credentials", false, "sign in as the client itself, without a person")
	noBrowser := flags.Bool("no-browser", false, "only print the link")
	list := flags.Bool("list", false, "show the logins, and the servers that have asked for one")
	cmd.MarkFlagsMutuallyExclusive("client-secret-env", "client-key")
	cmd.MarkFlagsMutuallyExclusive("client-id", "client-metadata")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		store, err := login.UsersStore()
		switch {
		case err != nil:
			return err
		case *list == (len(args) == 1):
			return errors.New("give either the server's URL or --list")
		case *list:
			return listLogins(store)
		}
		account, err := find(store, args[0])
		if err != nil {
			return err
		}
		if err := readClientSecrets(client, secretVariable, keyFile); err != nil {
			return err
		}
		options.Scopes = strings.Fields(strings.Join(options.Scopes, " "))
		return signIn(ctx, store, account, options, !*noBrowser)
	}
	return cmd
}

// accountFlag returns what finds the account that an argument names.
func accountFlag(cmd *cobra.Command) func(login.Store, string) (login.Account, error) {
	var caller string
	cmd.Flags().Func("principal", "the `ID` of the caller whose login it is (default: anonymous)", nonEmpty(&caller))
	return func(store login.Store, named string) (login.Account, error) {
		named, err := variables.Expand(named)
		if err != nil {
			return login.Account{}, err
		}
		return store.Find(named, caller)
	}
}

func readClientSecrets(client *login.Client, variable, keyFile string) error {
	client.Secret = strings.TrimSpace(os.Getenv(variable))
	if variable != "" && client.Secret == "" {
		return errors.New("--client-secret-env takes the name of a variable, which must be set") // the word may be the secret itself
	}
	if keyFile == "" {
		return nil
	}
	text, err := os.ReadFile(keyFile)
	if err == nil && len(text) == 0 {
		return fmt.Errorf("%s is empty", keyFile)
	}
	client.Key = string(bom.Decode(text))
	return err
}

// typedLines brings the standard input, and is closed at its end.
var typedLines = sync.OnceValue(func() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	return lines
})

func signIn(ctx context.Context, store login.Store, account login.Account, options login.Options, browse bool) error {
	host := wire.Visible(account.Host())
	options.Show = func(link string, scopes []string) <-chan string {
		fmt.Printf("To sign in to %s, open this link:\n\n  %s\n\n", host, wire.Visible(link))
		if len(scopes) > 0 {
			fmt.Println("It asks for: " + strings.Join(scopes, " "))
		}
		fmt.Println("If your browser is on another machine, it ends at a page that does not load. Paste that page's address here.")
		if browse {
			browser.Open(link)
		}
		return typedLines()
	}
	options.Reject = func() { fmt.Println("That is not the address of this sign-in's answer.") }
	switch err := store.SignIn(ctx, account, options); {
	case err != nil && ctx.Err() != nil:
		return interrupted
	case err != nil:
		return fmt.Errorf("cannot sign in to %s: %s", host, wire.Visible(err.Error()))
	}
	fmt.Printf("Signed in to %s. Proxies that are running use the login at once.\n", host)
	return nil
}

func listLogins(store login.Store) error {
	all, err := store.List()
	if len(all) == 0 && err == nil {
		fmt.Println("There is no login.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSERVER\tCALLER\tSTATE\tSCOPES")
	for _, one := range all {
		state := "signed in"
		if one.Lacking {
			state = "needs a sign-in"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", one.ID(), wire.Visible(one.Server()), wire.Visible(one.Caller), state, strings.Join(one.Scopes, " "))
	}
	return errors.Join(table.Flush(), err)
}
