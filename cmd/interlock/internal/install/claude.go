package install

import (
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
)

// claudeHooks are in Claude Code's settings.
type claudeHooks struct{ hookFile }

var claudeManaged = []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}

func (k claudeHooks) settingsFiles(c *checkup) []string {
	return slices.Concat([]string{k.path}, c.projectFiles(".claude/settings.json", ".claude/settings.local.json"), claudeManaged)
}

func (k claudeHooks) check(c *checkup, h host, v invocation) error {
	for _, path := range k.settingsFiles(c) {
		c.unread(view(c.plan, path, jsonedit.ParseOptional, func(doc *jsonedit.Document) {
			if jsonedit.Decode(doc.Get("disableAllHooks")) == true {
				c.fault("disableAllHooks in %s switches hooks off", path)
			}
			if jsonedit.Decode(doc.Get("allowManagedHooksOnly")) == true && slices.Contains(claudeManaged, path) {
				c.fault("allowManagedHooksOnly in %s switches your hooks off", path)
			}
			if path != k.path && len(ownOf(handlersOf(doc))) > 0 {
				c.note("%s has an Interlock hook too, so a call is decided twice", path)
			}
		}))
	}
	return k.hookFile.check(c, h, v)
}
