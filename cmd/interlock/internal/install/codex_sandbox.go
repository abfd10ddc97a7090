package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/cmd/interlock/internal/tomledit"
	"github.com/interlock/interlock/pdp/authoring"
)

// Codex's file rules are a permission profile. It refuses to start with profiles of which none
// is selected, so there is one only from --sandbox on.
const codexProfile, codexSelection, codexRoots = "interlock", "default_permissions", ":workspace_roots"

// codexRules returns the access to paths outside a project, and to those inside.
func codexRules(rules *authoring.FileRules) (outside, inside map[string]any) {
	outside, inside = map[string]any{}, map[string]any{}
	for _, glob := range rules.ReadOnly {
		if !hasWildcard(glob) { // Codex does not start in a project that lacks a read-only path
			outside[glob] = "read"
		}
	}
	for _, glob := range rules.Exact {
		if strings.HasPrefix(glob, "**") {
			inside[glob] = "deny"
		} else {
			outside[glob] = "deny"
		}
	}
	return outside, inside
}

func (k codexHooks) setRules(p *plan, rules *authoring.FileRules, switchOn bool) error {
	return edit(p, k.config, tomledit.Parse, func(f *file, doc *tomledit.Document) error {
		profile := []string{"permissions", codexProfile}
		added := p.record.of(f).Added
		selected, _ := doc.Get(codexSelection).(string)
		switch {
		case switchOn && doc.Get("sandbox_mode") != nil:
			return fmt.Errorf("line %d: sandbox_mode cannot go with file rules: take it out, or install codex without --sandbox", doc.Line("sandbox_mode"))
		case switchOn && selected != codexProfile:
			added[switched] = []string{selected}
			if err := selectProfile(doc, selected); err != nil {
				return err
			}
			f.say("+ %s = %q", codexSelection, codexProfile)
		case doc.Get(profile...) == nil:
			return nil
		case rules == nil:
			f.say("- the permission profile %s", codexProfile)
			return removeProfile(doc, strings.Join(added[switched], ""))
		}
		outside, inside := codexRules(rules)
		files := slices.Concat(profile, []string{"filesystem"})
		wanted := maps.Clone(outside)
		wanted[codexRoots] = inside
		if fmt.Sprint(doc.Get(files...)) == fmt.Sprint(wanted) {
			return nil
		}
		f.say("+ permissions.%s: %d of the policy's file rules", codexProfile, len(outside)+len(inside))
		if err := doc.Delete(files...); err != nil {
			return err
		}
		if err := setTable(doc, files, outside); err != nil {
			return err
		}
		return setTable(doc, append(slices.Clip(files), codexRoots), inside)
	})
}

// selectProfile builds on the profile that was selected before, as far as Codex allows that.
func selectProfile(doc *tomledit.Document, before string) error {
	if before == "" || before == ":danger-full-access" {
		before = ":workspace"
	}
	if err := doc.Set([]string{"permissions", codexProfile, "extends"}, before); err != nil {
		return err
	}
	return doc.Set([]string{codexSelection}, codexProfile)
}

func removeProfile(doc *tomledit.Document, before string) error {
	if err := doc.Delete("permissions", codexProfile); err != nil || doc.Get(codexSelection) != codexProfile {
		return err
	}
	if before == "" {
		return doc.Delete(codexSelection)
	}
	return doc.Set([]string{codexSelection}, before)
}

func (k codexHooks) checkRules(c *checkup, rules *authoring.FileRules) {
	var isOn bool
	c.unread(view(c.plan, k.config, tomledit.Parse, func(doc *tomledit.Document) { isOn = doc.Get(codexSelection) == codexProfile }))
	if !isOn {
		c.note("its sandbox has no file rules, so a program that a command starts can open any file: `interlock install --sandbox` adds them")
		return
	}
	for _, path := range append(c.projectFiles(".codex/config.toml"), k.config) {
		c.unread(view(c.plan, path, tomledit.Parse, func(doc *tomledit.Document) {
			if selected := doc.Get(codexSelection); doc.Get("sandbox_mode") != nil || selected != nil && selected != codexProfile {
				c.fault("%s chooses another sandbox than the one with the policy's file rules", path)
			}
		}))
	}
	if c.wouldChange(k.config, func() error { return k.setRules(c.plan, rules, false) }) {
		c.fault(staleRules)
	}
}
