package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/recall"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Memory is the settings of the rules that depend on earlier calls.
type Memory struct {
	// Wait is the longest that a call waits for a prerequisite which is running.
	Wait time.Duration
	// Recent is how far back input.state.recent goes.
	Recent time.Duration
	// Breaker and Provenance say that those rules of the library are in use.
	Breaker, Provenance bool
	// Live holds the names of the live data.
	Live []string
	// Prerequisites holds those of all tools.
	Prerequisites []Prerequisite
	// GivesBack says that some tool's budget does.
	GivesBack bool

	breaker, provenance value.Value
}

// The default wait ends before a guard's own timeout.
var defaultMemory = Memory{Wait: 2 * time.Second, Recent: 5 * time.Minute}

// ProvenanceNames holds those under which the library remembers addresses.
var ProvenanceNames = []string{engine.OwnPrefix + "trusted", engine.OwnPrefix + "untrusted"}

func (r *reader) memory(f field, m *Memory) {
	r.mapping(f, keys{
		"wait_seconds":   func(f field) { m.Wait = time.Duration(r.number(f, 0, 60) * float64(time.Second)) },
		"recent_seconds": func(f field) { m.Recent = r.seconds(f) },
	})
}

type breakerFields struct{ effect, calls, denials, repeats value.Value }

// defaultBreaker is the most denials, and the most repeats, if a breaker sets no limit.
const defaultBreaker = 10

var breakerRecord = value.NewRecord[breakerFields]()

func (r *reader) breaker(f field, m *Memory) {
	b := breakerFields{effect: value.String("deny")}
	most := func(into *value.Value) func(field) {
		return func(f field) { *into = value.Int(r.upTo(f, "calls", recall.MaxRecent)) }
	}
	r.mapping(f, keys{
		"calls": most(&b.calls), "denials": most(&b.denials), "repeats": most(&b.repeats),
		"effect": func(f field) { b.effect = value.String(r.choice(f, "deny", "ask")) },
	})
	if !b.calls.Defined() && !b.denials.Defined() && !b.repeats.Defined() {
		b.denials, b.repeats = value.Int(defaultBreaker), value.Int(defaultBreaker)
	}
	m.Breaker = true
	m.breaker = breakerRecord.Object(&b)
}

func provenanceValue(untrusted, unknown string) value.Value {
	return value.Object("untrusted", value.String(untrusted)).With(value.String("unknown"), value.String(unknown))
}

func (r *reader) provenance(f field, m *Memory) {
	untrusted, unknown := "ask", "allow"
	r.mapping(f, keys{
		"untrusted": func(f field) { untrusted = r.choice(f, "ask", "deny") },
		"unknown":   func(f field) { unknown = r.choice(f, effects...) },
	})
	m.provenance = provenanceValue(untrusted, unknown)
}

func (r *reader) liveData(f field) (names []string) {
	for _, name := range r.names(f) {
		if !state.IsDataName(name.text) {
			r.errs = append(r.errs, name.errorf("live_data takes names right under data, such as users, that do not start with interlock"))
		}
		names = append(names, name.text)
	}
	return distinct(names)
}

// takeEntries completes the settings with what the tools' entries imply.
func (m *Memory) takeEntries(entries []*entry) {
	for _, e := range entries {
		hasRecipient := slices.ContainsFunc(e.args, func(arg Arg) bool { return arg.Role == Recipient })
		if !m.provenance.Defined() && (e.trusted || hasRecipient) { // or those keys would do nothing
			m.provenance = provenanceValue("ask", "allow")
		}
		m.Prerequisites = append(m.Prerequisites, e.after...)
		m.GivesBack = m.GivesBack || slices.ContainsFunc(e.budgets, func(b budget) bool { return b.givesBack })
	}
	m.Provenance = m.provenance.Defined()
}

// checkLive refuses a name that a file has too, which would come back with a rollback.
func (p *Policy) checkLive() error {
	for _, name := range p.Memory.Live {
		if p.Rules.Data.Field(name).Defined() {
			return fmt.Errorf("%s:%d: data.%s is under live_data, and in a data file too: remove it there, and use `interlock data put %[3]s`",
				p.file.Name, p.LineOf("live_data"), name)
		}
	}
	return nil
}
