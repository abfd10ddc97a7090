package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/authoring"
)

func bundleCommand() *cobra.Command {
	return group("bundle", "Build, sign and verify OPA bundles", buildBundleCommand(),
		keyedCommand("sign BUNDLE --key FILE", "Sign an archive in place", "the private key's PEM `FILE`", "Signed", authoring.SignBundle),
		keyedCommand("verify BUNDLE --key FILE", "Check that a bundle is as it was signed, and that it loads", "a PEM `FILE` of public keys", "Verified", authoring.VerifyBundle))
}

func buildBundleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "build POLICY",
		Short:   "Pack a policy and the rule library, for Interlock and for stock OPA",
		Example: "  interlock bundle build policy --key private.pem -o bundle.tar.gz",
		Args:    cobra.ExactArgs(1),
	}
	var key string
	output := cmd.Flags().StringP("output", "o", "bundle.tar.gz", "the `FILE` to write")
	cmd.Flags().Func("key", "also sign it, with the private key in this PEM `FILE`", nonEmpty(&key))
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		b, err := authoring.BuildBundle(args[0], *output, key)
		if err != nil {
			return err
		}
		if key != "" {
			return printBundle("Built and signed", *output, b)
		}
		return printBundle("Built", *output, b)
	}
	return cmd
}

func keyedCommand(use, short, usage, done string, act func(path, key string) (*authoring.Bundle, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	key := cmd.Flags().String("key", "", usage)
	cmd.MarkFlagsOneRequired("key")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		b, err := act(args[0], *key)
		if err != nil {
			return err
		}
		return printBundle(done, args[0], b)
	}
	return cmd
}

func printBundle(done, path string, b *authoring.Bundle) error {
	if b.Caveat != "" {
		fmt.Fprintln(os.Stderr, "warning:", wire.Visible(b.Caveat))
	}
	_, err := fmt.Printf("%s %s, revision %s.\n", done, wire.Visible(path), b.Revision)
	return err
}
