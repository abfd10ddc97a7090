package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/pattern"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A budget bounds the sum of an argument over calls, or their number.
type budget struct {
	name, effect, scope string
	arg                 []string // nil to count calls
	by                  [][]string
	limit               value.Value
	per                 string // as it is written, or empty for good
	window              time.Duration
	givesBack           bool
}

func (b budget) arguments() [][]string {
	if b.arg == nil {
		return b.by
	}
	return append([][]string{b.arg}, b.by...)
}

func (b budget) String() string {
	text := fmt.Sprintf("at most %s %s", b.limit, cmp.Or(strings.Join(b.arg, "."), "calls"))
	if b.per != "" {
		text += " per " + b.per
	}
	for _, steps := range b.by {
		text += " for each " + strings.Join(steps, ".")
	}
	return text
}

var limitForm = pattern.Lazy(`^(0|[1-9]\d{0,29})(\.\d{1,30})?$`)

const budgetForm = "a budget needs a limit, as in budget: {arg: amount, by: customer, limit: 1000, per: day}"

func (r *reader) budgets(f field) (all []budget) {
	for _, item := range items(f) {
		b, before := budget{effect: "deny", scope: "global"}, len(r.errs)
		r.mapping(item, keys{
			"name": func(f field) { b.name = strings.TrimSpace(f.node.Value) },
			"arg":  func(f field) { b.arg = r.argumentPath(f.node) },
			"by": func(f field) {
				for _, name := range items(f) {
					b.by = append(b.by, r.argumentPath(name.node))
				}
			},
			"limit":     func(f field) { b.limit = r.decimal(f) },
			"per":       func(f field) { b.per, b.window = strings.ToLower(strings.TrimSpace(f.node.Value)), r.lifetime(f) },
			"scope":     func(f field) { b.scope = r.choice(f, engine.Scopes...) },
			"effect":    func(f field) { b.effect = r.choice(f, "deny", "ask") },
			"give_back": func(f field) { b.givesBack = r.boolean(f) },
		})
		if !b.limit.Defined() && len(r.errs) == before {
			r.errorf(item.node, budgetForm)
		}
		all = append(all, b)
	}
	return all
}

// decimal keeps the digits as they are written.
func (r *reader) decimal(f field) value.Value {
	text := strings.TrimSpace(f.node.Value)
	if !limitForm().MatchString(text) {
		r.errorf(f.node, "%s must be a number such as 1000 or 99.50, with no separator or unit, not %q", f.name, f.node.Value)
		return value.Value{}
	}
	return value.Number(text)
}

type budgetFields struct{ terms, by, scope, arg, name value.Value }

// budgetTerms is the part of an element of spend that is the same for all calls.
type budgetTerms struct{ limit, effect, giveBack, per value.Value }

var (
	budgetRecord = value.NewRecord[budgetFields]()
	termsRecord  = value.NewRecord[budgetTerms]()
)

// shareLimits holds each argument that adds to a named total against every limit of that total.
// Without it, an amount under another limit would pass for the same money again.
func shareLimits(all []budget) []budget {
	shared := slices.Clone(all)
	for _, b := range all {
		for _, other := range all {
			isOneTotal := b.name != "" && b.name == other.name && b.scope == other.scope && b.window == other.window && slices.EqualFunc(b.by, other.by, slices.Equal)
			if isOneTotal && !slices.Equal(b.arg, other.arg) {
				other.limit, other.effect = b.limit, b.effect
				shared = append(shared, other)
			}
		}
	}
	return shared
}

func budgetsValue(all []budget) value.Value {
	if len(all) == 0 {
		return value.Value{}
	}
	list := value.Array()
	for _, b := range shareLimits(all) {
		terms := budgetTerms{limit: b.limit, effect: value.String(b.effect), giveBack: value.Bool(b.givesBack), per: value.StringIfAny(b.per)}
		list.Append(budgetRecord.Object(&budgetFields{
			terms: termsRecord.Object(&terms), by: pathsValue(b.by), scope: value.String(b.scope),
			arg: value.Strings(b.arg), name: value.StringIfAny(b.name),
		}))
	}
	return list
}
