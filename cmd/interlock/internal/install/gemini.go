package install

import (
	"cmp"
	"os"
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
)

// geminiHooks are in Gemini CLI's settings.
type geminiHooks struct{ hookFile }

func (k geminiHooks) check(c *checkup, h host, v invocation) error {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), "/etc/gemini-cli/settings.json")
	for _, path := range slices.Concat([]string{k.path, system}, c.projectFiles(".gemini/settings.json")) {
		c.unread(view(c.plan, path, jsonedit.ParseOptional, func(doc *jsonedit.Document) {
			if jsonedit.Decode(doc.Get("hooksConfig", "enabled")) == false {
				c.fault("hooksConfig.enabled in %s switches hooks off", path)
			}
			if slices.ContainsFunc(jsonedit.Strings(doc.Get("hooksConfig", "disabled")), func(line string) bool { return hookCall(line) != nil }) {
				c.fault("hooksConfig.disabled in %s switches Interlock's hook off", path)
			}
		}))
	}
	return k.hookFile.check(c, h, v)
}
