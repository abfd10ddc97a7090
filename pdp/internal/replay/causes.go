package replay

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// AsRecorded is [Explainer.Recorded] under a decision's own revision. It also names each rule
// in the record that the rules alone cannot show: those of limits, people and operators, and
// those that have seen more than the log keeps. The entry is the one in which rules decided.
func (e Explainer) AsRecorded(ctx context.Context, record *pb.AuditRecord, entry audit.Entry, read func() (*source.Files, error)) (*Explanation, error) {
	read = sync.OnceValues(read)
	x, err := e.Recorded(ctx, entry, read)
	if err != nil {
		return nil, err
	}
	if x.Decision != nil && entry.Evidence.Redacted && recorded(entry.Record).Differs(decided(x.Decision)) { // that is of another call
		x.Decision, x.Fired = nil, nil
	}
	var p *policy.Policy
	if files, err := read(); err == nil {
		p, _ = policy.Load(files, disk.New(), nil) // the rules are named all the same
	}
	if p == nil {
		x.Caveats = append(x.Caveats, "The decision's revision is no longer kept, or does not load here, so its settings cannot be named.")
	}
	x.Fired = append(causes(record, entry, p, x.Fired), x.Fired...)
	return x, nil
}

// causes returns the record's rules that have not fired. The policy may be nil.
func causes(r *pb.AuditRecord, entry audit.Entry, p *policy.Policy, fired []*pb.FiredRule) (found []*pb.FiredRule) {
	effect, rules := cmp.Or(r.Shadow, r.Effect), r.Rules
	if r.Shadow != "" { // the others may have had either effect
		rules = rules[:min(len(rules), 1)]
	}
	for i, rule := range rules {
		name := rule
		if isPlainString := slices.Contains([]string{engine.RuleTextAllow, engine.RuleTextAsk, engine.RuleTextDeny}, rule); isPlainString && i == 0 {
			name = r.Reason
		} else if isPlainString {
			continue // the record does not say which
		}
		hasFired := func(sets ...string) int {
			return slices.IndexFunc(fired, func(f *pb.FiredRule) bool { return f.Rule == name && slices.Contains(sets, f.Set) })
		}
		if hasFired(effect, "otherwise") >= 0 {
			continue
		}
		cause := &pb.FiredRule{Set: effect, Rule: rule}
		if i == 0 {
			cause.Reason = r.Reason
		}
		isSwitched := rule == catalog.RuleDisabled && entry.Evidence != nil && entry.Evidence.Switch != ""
		switch spend := hasFired("spend"); {
		case isSwitched || rule == gate.RuleStop:
			cause.ByOperator = true
		case spend >= 0:
			cause.Place, cause.Setting, cause.SetAt = fired[spend].Place, fired[spend].Setting, fired[spend].SetAt
		case p == nil:
		case effect == pb.EffectDeny && p.Approval.NeverAsks() && hasFired(pb.EffectAsk) >= 0:
			cause.Reason = "the rule asks, and in this run no person can be asked"
			cause.Setting, cause.SetAt = p.PlaceOf("approval", "profile")
		default:
			cause.Setting, cause.SetAt = p.SettingFor(rule, entry.GivenServer(), r.Tool)
			cause.Place = cmp.Or(placeOf(name, p.Rules.Modules), placeOf(name, engine.Library()))
		}
		found = append(found, cause)
	}
	return found
}

// placeOf returns the first line of Rego that has a rule's ID as a string, or "".
func placeOf(rule string, modules []engine.File) string {
	for _, module := range modules {
		for i, line := range strings.Split(module.Text, "\n") {
			if code, _, _ := strings.Cut(line, "#"); strings.Contains(code, strconv.Quote(rule)) {
				return module.Name + ":" + strconv.Itoa(i+1)
			}
		}
	}
	return ""
}

// Unexplained names the rules of a record whose call cannot be decided again.
func Unexplained(record *pb.AuditRecord, entry audit.Entry, cause error) *Explanation {
	return &Explanation{Fired: causes(record, entry, nil, nil), Caveats: []string{"The call cannot be decided again: " + cause.Error()}}
}

// FilesOf returns those of the revision that made a decision. The record of a text does not
// name its source, but any with that revision has the same files.
func FilesOf(ctx context.Context, store *state.Store, e audit.Entry) (*source.Files, error) {
	name := cmp.Or(e.Evidence, new(audit.Evidence)).Source
	if holders, err := store.Revisions(ctx, name, e.Record.Revision); err != nil {
		return nil, err
	} else if len(holders) > 0 {
		name = holders[len(holders)-1].Source
	}
	_, kept, err := store.Revision(ctx, name, e.Record.Revision)
	if err != nil {
		return nil, err
	}
	return source.Decode(kept)
}
