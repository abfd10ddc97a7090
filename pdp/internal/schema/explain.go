package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxProblems = 5
	maxProblem  = 300 // bytes
)

// explain lists the first few problems, each with its place. Whole names the root.
func explain(err *jsonschema.ValidationError, whole string) string {
	all := problems(err, whole)
	if len(all) > maxProblems {
		all = append(all[:maxProblems], fmt.Sprintf("and %d more", len(all)-maxProblems))
	}
	return strings.Join(all, "; ")
}

// problems are sorted, since the library finds them in no fixed order.
func problems(err *jsonschema.ValidationError, whole string) (all []string) {
	if len(err.Causes) == 0 {
		return []string{clip(cmp.Or(strings.Join(err.InstanceLocation, "."), whole) + " " + describe(err.ErrorKind))}
	}
	for _, cause := range err.Causes {
		all = append(all, problems(cause, whole)...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	switch err.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return []string{clip(strings.Join(all, ", or "))}
	}
	return all
}

// describe does not repeat the value, which can be long or secret. The library's
// own words also round numbers.
func describe(problem jsonschema.ErrorKind) string {
	switch k := problem.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Required:
		return "must have " + strings.Join(k.Missing, ", ")
	case *kind.AdditionalProperties:
		return "must not have " + strings.Join(slices.Sorted(slices.Values(k.Properties)), ", ")
	case *kind.FalseSchema:
		return "must be left out"
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Format:
		return "must be a valid " + k.Want
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters, not %d", k.Want, k.Got)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	}
	text := problem.LocalizedString(message.NewPrinter(language.English))
	if rest, ok := strings.CutPrefix(text, "value must"); ok {
		return "must" + rest
	}
	return "fails " + text
}

func decimal(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

func clip(text string) string {
	if len(text) > maxProblem {
		return strings.ToValidUTF8(text[:maxProblem], "") + "…"
	}
	return text
}
