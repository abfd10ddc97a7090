package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Effect is what a rule asks for. A greater effect beats a lesser one.
type Effect uint8

// The effects.
const (
	none Effect = iota
	Allow
	Ask
	Deny

	// These are not effects, but are named and gathered like them.
	obligation
	label
	remember
	forget
	spend
)

var effectNames = [...]string{
	none: "otherwise", Allow: "allow", Ask: "ask", Deny: "deny", obligation: "obligation", label: "label", remember: "remember", forget: "forget", spend: "spend",
}

// String returns the effect's name, which is also the name of its set of rules.
func (e Effect) String() string { return effectNames[e] }

// The rules that the engine itself denies under.
const (
	RuleError  = "engine.error"
	RuleBudget = "engine.budget"
)

// A Finding is one element of a deny, ask or allow set.
type Finding struct {
	Rule   string
	Reason string // for the operator
	// Message is for the agent. It may be empty.
	Message string
	// Approvers and Group say who must answer an ask. They may be unset.
	Approvers int32
	Group     string
}

// A Verdict is the outcome of an evaluation.
type Verdict struct {
	Effect Effect
	// Findings holds every finding of the winning effect, sorted. It is never
	// empty.
	Findings []Finding
	// Obligations holds what must be done to the call before it goes on: objects
	// with a string under "type", sorted and distinct. It is empty for a deny.
	Obligations []value.Value
	// SetArgs holds those of the type set_arg instead, also for a deny.
	SetArgs []value.Value
	// These take effect if the call passes. They are in no order.
	Labels           []string
	Remember, Forget []Memo
	Spends           []Spend
	// OnOPA says that OPA evaluated some or all of the rules.
	OnOPA bool
	// Data must be set beforehand if the rules read live data. It is then all of their data.
	Data value.Value

	// Shadows, if set beforehand, says which rules only record. Their strictest findings
	// go to Shadow, and an allow takes their place.
	Shadows      func(rule string) bool
	ShadowEffect Effect
	Shadow       []Finding

	entries       []entry // of the ruleset being evaluated
	userAllows    bool
	defaultEffect Effect
	byDefault     Finding
	err           error
}

// Clear leaves no change to be made, as if no rule had run.
func (v *Verdict) Clear() {
	v.Obligations, v.SetArgs, v.Labels = v.Obligations[:0], v.SetArgs[:0], v.Labels[:0]
	if len(v.Remember)+len(v.Forget)+len(v.Spends) > 0 {
		v.Remember, v.Forget, v.Spends = emptied(v.Remember), emptied(v.Forget), emptied(v.Spends)
	}
}

// emptied keeps the room of a short list, and nothing that was in it.
func emptied[T any](list []T) []T {
	if cap(list) > 16 {
		return nil
	}
	clear(list)
	return list[:0]
}

func (v *Verdict) reset() {
	v.Clear()
	v.ShadowEffect, v.Shadow = none, v.Shadow[:0]
	v.Effect, v.Findings, v.OnOPA = none, v.Findings[:0], false
	v.userAllows, v.defaultEffect, v.err = false, none, nil
}

// RuleShadow allows a call that a rule in shadow mode objects to.
const RuleShadow = "mode.shadow"

var shadowed = Finding{Rule: RuleShadow, Reason: "a rule that objects is in shadow mode, and blocks nothing"}

func (v *Verdict) add(effect Effect, finding *Finding) {
	if v.Shadows != nil && effect > Allow && v.Shadows(finding.Rule) {
		would := Verdict{Effect: v.ShadowEffect, Findings: v.Shadow}
		would.add(effect, finding)
		v.ShadowEffect, v.Shadow = would.Effect, would.Findings
		effect, finding = Allow, &shadowed
	}
	if effect > v.Effect {
		v.Effect, v.Findings = effect, v.Findings[:0]
	}
	if effect == v.Effect {
		v.Findings = append(v.Findings, *finding)
	}
}

var errUndecided = errors.New("no rule decided the call")

func (v *Verdict) conclude() {
	if v.defaultEffect > v.Effect && !v.userAllows {
		v.add(v.defaultEffect, &v.byDefault)
	}
	if v.err == nil && v.Effect == none {
		v.err = errUndecided
	}
	if v.err != nil {
		rule := RuleError
		if errors.Is(v.err, compiler.ErrBudget) {
			rule = RuleBudget
		}
		v.Effect = Deny
		v.Findings = append(v.Findings[:0], Finding{Rule: rule, Reason: v.err.Error(), Message: "The policy could not be evaluated for this call."})
	}
	if v.Effect == Deny {
		v.Obligations = v.Obligations[:0]
	} else if len(v.Obligations) > 1 {
		slices.SortFunc(v.Obligations, value.Compare)
		v.Obligations = slices.CompactFunc(v.Obligations, value.Equal)
	}
	if len(v.Findings) > 1 || len(v.Shadow) > 1 {
		SortFindings(v.Findings)
		SortFindings(v.Shadow)
	}
}

// SortFindings puts them in the order in which a decision has them.
func SortFindings(findings []Finding) {
	if len(findings) > 1 {
		slices.SortFunc(findings, func(a, b Finding) int {
			if order := strings.Compare(a.Rule, b.Rule); order != 0 {
				return order
			}
			return cmp.Or(strings.Compare(a.Reason, b.Reason), strings.Compare(a.Message, b.Message))
		})
	}
}

const maxLabel = 256

// A sink gathers the sets of findings into a Verdict.
type sink Verdict

func (s *sink) Result(position int, set value.Value) {
	v, e := (*Verdict)(s), &s.entries[position]
	for _, element := range set.Values() {
		if e.effect >= obligation {
			if err := v.addChange(element, e); err != nil {
				v.err = fmt.Errorf("%s: %w", e.ref, err)
			}
			continue
		}
		var f found
		if err := f.read(element, e); err != nil {
			v.err = err
		} else {
			v.take(&f)
		}
	}
}

// A found is a finding, and what its set makes of it.
type found struct {
	Finding
	effect    Effect
	isUsers   bool
	isDefault bool
}

func (f *found) read(element value.Value, e *entry) error {
	f.effect, f.isUsers, f.isDefault = e.effect, e.isUsers, e.effect == none
	switch {
	case !f.Finding.read(element, e):
		return fmt.Errorf(`%s holds something other than a string or {"rule": "…", "reason": "…", "message": "…"}`, e.ref)
	case e.effect == Ask && element.Len() > 1 && checkQuorum(element) != nil:
		return fmt.Errorf("%s: %w", e.ref, checkQuorum(element))
	case f.isDefault:
		f.effect = Effect(max(0, slices.Index(effectNames[:obligation], element.Field("effect").Str())))
	}
	return nil
}

func (v *Verdict) take(f *found) {
	if f.isDefault {
		v.byDefault, v.defaultEffect = f.Finding, f.effect
		return
	}
	v.userAllows = v.userAllows || f.isUsers && f.effect == Allow
	v.add(f.effect, &f.Finding)
}

func checkQuorum(element value.Value) (err error) {
	for _, key := range [...]string{"approvers", "group"} {
		if field := element.Field(key); field.Defined() && err == nil {
			err = checkField(key, field)
		}
	}
	return err
}

// addChange takes an element of a set that holds no findings.
func (v *Verdict) addChange(element value.Value, e *entry) (err error) {
	var memo Memo
	switch kind := element.Field("type"); {
	case e.effect == label:
		if n := len(element.Str()); n == 0 || n > maxLabel {
			return fmt.Errorf("it holds something other than a string of 1 to %d bytes", maxLabel)
		}
		v.Labels = append(v.Labels, element.Str())
	case e.effect == remember:
		memo, err = memoOf(element, e)
		v.Remember = append(v.Remember, memo)
	case e.effect == forget:
		memo, err = memoOf(element, e)
		v.Forget = append(v.Forget, memo)
	case e.effect == spend:
		return v.addSpend(element, e)
	case !kind.IsString():
		return errors.New(`it holds something other than {"type": "…", …}`)
	case kind.Is(SetArg):
		v.SetArgs = append(v.SetArgs, canonical(element))
	default:
		v.Obligations = append(v.Obligations, element.Clone())
	}
	return err
}

// addSpend denies a call whose amount could lower a total, or could not be added to it.
func (v *Verdict) addSpend(element value.Value, e *entry) error {
	s, err := spendOf(element, e)
	switch {
	case err != nil:
	case s.Amount == nil:
		v.add(Deny, &Finding{Rule: s.Rule, Reason: "the amount to spend is negative, or no number", Message: "The amount must be a number that is not negative."})
	case s.Limit == nil:
		v.add(Deny, &Finding{Rule: s.Rule, Reason: "the budget's limit is no number", Message: "The budget for this call is not known."})
	default:
		v.Spends = append(v.Spends, s)
	}
	return err
}

// The IDs of findings that are plain strings. Their text may quote the call, and so is no ID.
const (
	RuleTextAllow = "rego.allow"
	RuleTextAsk   = "rego.ask"
	RuleTextDeny  = "rego.deny"
)

var textRules = [...]string{Allow: RuleTextAllow, Ask: RuleTextAsk, Deny: RuleTextDeny}

// read must be called on the zero Finding.
func (finding *Finding) read(element value.Value, e *entry) bool {
	if element.IsString() && e.isUsers {
		finding.Rule, finding.Reason = textRules[e.effect], element.Str()
		return true
	}
	values := element.Values()
	for i, key := range element.Keys() {
		var field *string
		switch key.Str() {
		case "rule":
			field = &finding.Rule
		case "reason":
			field = &finding.Reason
		case "message":
			field = &finding.Message
		default:
			if e.effect == Allow { // it may have been meant as a condition
				return false
			}
			if key.Is("approvers") {
				finding.Approvers = int32(values[i].Int())
			}
			if key.Is("group") {
				finding.Group = strings.ToLower(values[i].Str())
			}
			continue
		}
		if !values[i].IsString() {
			return false
		}
		*field = values[i].Str()
	}
	return finding.Rule != ""
}
