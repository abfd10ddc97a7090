package install

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/authoring"
)

// A sandbox is a host's own, which confines the programs that an allowed command starts.
type sandbox interface {
	// setRules replaces those of an earlier install. Nil rules take them out, and switch off what install switched on.
	setRules(p *plan, rules *authoring.FileRules, switchOn bool) error
	checkRules(c *checkup, rules *authoring.FileRules)
}

// fileRules returns those of a hook's policy, with Interlock's own files. A policy that is not on this machine has none.
func (p *plan) fileRules(v invocation) (*authoring.FileRules, error) {
	policy := v.value("--policy")
	if policy == "" || strings.Contains(policy, "://") {
		return nil, nil
	}
	summary, err := p.summarize(policy)
	if err != nil {
		return nil, err
	}
	rules := summary.Files
	private := []string{filepath.Dir(p.places.record)}
	if state := v.value("--state"); state != "" && !strings.Contains(state, "://") {
		private = append(private, state)
	}
	rules.Forbidden = slices.Concat(rules.Forbidden, private)
	rules.Exact = slices.Concat(rules.Exact, private)
	// Git itself may change its folder. Each sandbox keeps commands from the hooks in that.
	rules.ReadOnly = slices.DeleteFunc(slices.Clone(rules.ReadOnly), func(glob string) bool { return path.Base(glob) == ".git" })
	rules.ReadOnly = append(rules.ReadOnly, policy, v.program)
	return &rules, nil
}

// summarize loads each policy once.
func (p *plan) summarize(policy string) (*authoring.Summary, error) {
	if p.summaries[policy] == nil {
		summary, err := authoring.Summarize(policy)
		if err != nil {
			return nil, err
		}
		p.summaries[policy] = summary
	}
	return p.summaries[policy], nil
}

const anywhere = "**/"

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }
