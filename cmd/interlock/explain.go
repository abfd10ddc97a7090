package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/authoring"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [DECISION-ID | CALL | FILE]",
		Short: "Show which rules fire on a call, where they are, and what they see",
		Long:  "Explain a decision in the audit log, or calls in the JSON of decide: one given here, or those in FILE or standard input.",
		Example: "  interlock explain 01a2b121-6c36-7c1d-818e-1345a28a41f9\n" +
			`  interlock explain --policy rules.yaml '{"tool":"read_file","args":{"path":".env"}}'`,
		Args: cobra.MaximumNArgs(1),
	}
	var options authoring.ExplainOptions
	cmd.Flags().Func("policy", "the policy at `PATH` (default: the decision's own, or the embedded one)", nonEmpty(&options.Policy))
	cmd.Flags().Func("state", stateUsage, nonEmpty(&options.State))
	cmd.Flags().BoolVar(&options.Specialise, "library", false, "also show the rule library, specialised for the tool")
	asJSON, onlyInput := jsonFlag(cmd), cmd.Flags().Bool("input", false, "print only the Rego input, as for opa eval --input")
	cmd.MarkFlagsMutuallyExclusive("json", "input")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return explainAll(cmd.Context(), args, options, func(x *authoring.Explanation) error {
			switch {
			case *asJSON:
				return printExplanationJSON(x)
			case !*onlyInput:
				return printExplanation(x)
			case x.Input == nil:
				return errors.New("no rule saw the call: " + cmp.Or(x.Decision.GetReason(), strings.Join(x.Caveats, " ")))
			default:
				return printJSON(x.Input)
			}
		})
	}
	return cmd
}

func explainAll(ctx context.Context, args []string, options authoring.ExplainOptions, show func(*authoring.Explanation) error) error {
	var in io.Reader
	switch given := strings.TrimSpace(cmp.Or(args...)); {
	case uuid.Validate(given) == nil:
		x, err := authoring.ExplainDecision(ctx, strings.ToLower(given), options)
		if err != nil {
			return err
		}
		return show(x)
	case strings.HasPrefix(given, "{"):
		in = strings.NewReader(strings.NewReplacer("\r", " ", "\n", " ").Replace(given))
	default:
		file, err := openInput(args)
		if err != nil {
			return fmt.Errorf("that is no decision's ID, no call and no file: %w", err)
		}
		defer file.Close()
		in = file
	}
	for calls := calljson.NewReader(in); ; {
		call, err := calls.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var x *authoring.Explanation
		if err == nil {
			x, err = authoring.Explain(ctx, call, options)
		}
		if err == nil {
			err = show(x)
		}
		if err != nil {
			return err
		}
	}
}

func printExplanationJSON(x *authoring.Explanation) error {
	out := map[string]any{"fired": append([]authoring.Fired{}, x.Fired...), "input": x.Input, "caveats": append([]string{}, x.Caveats...)}
	if x.Decision != nil {
		out["decision"] = calljson.Decision(x.Decision)
	}
	if x.Record != nil {
		out["record"] = recordJSON(x.Record)
	}
	if x.Library != "" {
		out["library"] = x.Library
	}
	return printJSON(out)
}

func printExplanation(x *authoring.Explanation) error {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&out, wire.Visible(fmt.Sprintf(format, args...))) }
	block := func(title, text string) {
		fmt.Fprintln(&out, "\n"+title)
		for one := range strings.Lines(strings.ReplaceAll(text, "\t", "  ")) {
			line("  %s", strings.TrimSuffix(one, "\n"))
		}
	}
	if r := x.Record; r != nil {
		line("Call      %s %s", cmp.Or(wire.Name(r.CallKind, r.Server, r.Tool), r.Stage), brief(r.Args))
		line("Recorded  %s by %s: %s", describeEffect(r.Effect, r.Shadow), strings.Join(r.Rules, ", "), r.Reason)
		line("          at %s, under revision %s", r.Time.AsTime().Local().Format(time.DateTime), r.Revision)
	}
	if d := x.Decision; d != nil {
		would := cmp.Or(d.Shadow, d)
		line("Decision  %s by %s: %s", describeEffect(d.Effect, d.Shadow.GetEffect()), strings.Join(would.Rules, ", "), would.Reason)
		line("          under revision %s, before limits and approvals", d.Revision)
		if d.ArgsJson != "" {
			line("Forwards  %s", d.ArgsJson)
		}
	}
	for _, caveat := range x.Caveats {
		line("Note      %s", caveat)
	}
	if len(x.Fired) > 0 {
		fmt.Fprintln(&out, "\nRules that fired")
	}
	for _, f := range x.Fired {
		line("  %s %s", f.Set, strings.TrimSuffix(f.Rule+": "+f.Reason, ": "))
		if f.Place != "" {
			line("    rule     %s", f.Place)
		}
		if f.Setting != "" {
			line("    setting  %s, %s", f.Setting, cmp.Or(f.SetAt, "not set"))
		}
	}
	if x.Input != nil {
		var input struct{ Facts json.RawMessage }
		var facts bytes.Buffer
		if err := errors.Join(json.Unmarshal(x.Input, &input), json.Indent(&facts, input.Facts, "", "  ")); err != nil {
			return err
		}
		block("Facts", facts.String())
		block("Rego input", string(x.Input))
	}
	if x.Library != "" {
		block("The library, specialised", x.Library)
	}
	_, err := io.WriteString(os.Stdout, out.String())
	return err
}

func describeEffect(effect, shadow string) string {
	if shadow == "" || shadow == effect {
		return effect
	}
	return effect + " (in shadow: " + shadow + ")"
}
