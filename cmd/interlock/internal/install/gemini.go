package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
)

// geminiHooks are in Gemini CLI's settings, and again in an extension. It skips the first in a
// folder that is not trusted, and the second if it is told which extensions to load. It runs equal hooks once.
type geminiHooks struct {
	hookFile
	// extension is a folder.
	extension string
}

const geminiManifest = `{"name": "interlock", "version": "1.0.0", "description": "Checks tool calls, also in folders that are not trusted"}` + "\n"

func (k geminiHooks) extensionHooks() hookFile {
	return hookFile{path: filepath.Join(k.extension, "hooks", "hooks.json"), unit: k.unit}
}

func (k geminiHooks) manifest(p *plan) (*file, error) {
	return p.open(filepath.Join(k.extension, "gemini-extension.json"))
}

func (k geminiHooks) add(p *plan, h host, v invocation) error {
	f, err := k.manifest(p)
	if err != nil {
		return err
	}
	if f.after == nil {
		f.after = []byte(geminiManifest)
		f.owner = p.owner
		f.say("+ an extension, since Gemini CLI skips the hooks of its settings in a folder that is not trusted")
	}
	return cmp.Or(k.hookFile.add(p, h, v), k.extensionHooks().add(p, h, v))
}

func (k geminiHooks) remove(p *plan, h host) error {
	f, err := k.manifest(p)
	if err != nil {
		return err
	}
	if string(f.after) == geminiManifest {
		f.after = nil
		f.owner = p.owner
	}
	return cmp.Or(k.hookFile.remove(p, h), k.extensionHooks().remove(p, h))
}

func (k geminiHooks) checkExtension(c *checkup, h host, v invocation) {
	add := func() error { return k.add(c.plan, h, v) }
	if f, err := k.manifest(c.plan); err != nil || f.before == nil || c.wouldChange(k.extensionHooks().path, add) {
		c.fault("the extension in %s is missing or edited, so no hook runs in a folder that is not trusted: %s", k.extension, reinstall)
	}
	enablement := filepath.Join(filepath.Dir(k.extension), "extension-enablement.json")
	c.unread(view(c.plan, enablement, jsonedit.ParseOptional, func(doc *jsonedit.Document) {
		if slices.ContainsFunc(jsonedit.Strings(doc.Get("interlock", "overrides")), func(rule string) bool { return strings.HasPrefix(rule, "!") }) {
			c.fault("%s disables Interlock's extension, so no hook runs in a folder that is not trusted", enablement)
		}
	}))
}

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
	err := k.hookFile.check(c, h, v)
	k.checkExtension(c, h, v)
	return err
}
