package install

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/tomledit"
	"github.com/interlock/interlock/pep/hook"
)

// script is where bash and zsh both find [hook.CodexShellScript]. No guarded tool can change it there.
func (k codexHooks) script() string {
	return filepath.Join(filepath.Dir(k.config), "hooks", "interlock", ".zshenv")
}

func (k codexHooks) shellVariables() map[string]string {
	return map[string]string{"BASH_ENV": k.script(), "ZDOTDIR": filepath.Dir(k.script())}
}

func variablePath(name ...string) []string {
	return append([]string{"shell_environment_policy", "set"}, name...)
}

// setShell has Codex's shells start with the script, or with nil no longer. A variable that the user has set stays.
func (k codexHooks) setShell(p *plan, script []byte) error {
	f, err := p.open(k.script())
	if err != nil {
		return err
	}
	if script != nil {
		f.say("+ a script that masks the output of a command while it runs")
	} else if f.after != nil {
		f.say("- the script")
	}
	f.owner = p.owner
	f.after = script
	return edit(p, k.config, tomledit.Parse, func(f *file, doc *tomledit.Document) (err error) {
		variables := k.shellVariables()
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			switch now := doc.Get(variablePath(name)...); {
			case script != nil && now == nil:
				f.say("+ %s for its commands, which starts that shell with Interlock's script", name)
				err = doc.Set(variablePath(name), variables[name])
			case script == nil && now == variables[name]:
				f.say("- %s for its commands", name)
				err = doc.Delete(variablePath(name)...)
			}
			if err != nil {
				return err
			}
		}
		if script == nil && len(doc.Keys(variablePath()...)) == 0 {
			return doc.Delete(variablePath()...)
		}
		return nil
	})
}

func (k codexHooks) checkShell(c *checkup, h host, v invocation) {
	const gap = "the output of a slow command is not masked"
	f, err := c.open(k.script())
	if err != nil || !bytes.Equal(f.after, hook.CodexShellScript(v.hook(h))) {
		c.fault("%s is missing, edited or out of date, so %s: %s", k.script(), gap, reinstall)
	}
	c.unread(view(c.plan, k.config, tomledit.Parse, func(doc *tomledit.Document) {
		variables := k.shellVariables()
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			if doc.Get(variablePath(name)...) != variables[name] {
				c.fault("%s does not set %s to Interlock's, so %s: take out your own, and %s", k.config, name, gap, reinstall)
			}
		}
	}))
}
