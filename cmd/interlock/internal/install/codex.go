package install

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/cmd/interlock/internal/tomledit"
	"github.com/interlock/interlock/pep/hook"
)

// codexHooks also records trust in them: Codex skips any other hook, and `codex exec` does not say so.
type codexHooks struct {
	hookFile
	config string
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

func snakeCase(event string) string { return strings.ToLower(wordStart.ReplaceAllString(event, "_$0")) }

// key returns that of a hook's state, which goes by its position.
func (k codexHooks) key(h handler) string {
	return fmt.Sprintf("%s:%s:%d:%d", k.path, snakeCase(h.event), h.group, h.index)
}

func (k codexHooks) state(config *tomledit.Document, h handler) map[string]any {
	state, _ := config.Get("hooks", "state", k.key(h)).(map[string]any)
	return state
}

// trustHash is Codex's digest of a command hook: of JSON with sorted keys and its defaults filled in.
func trustHash(h handler) string {
	command := map[string]any{"async": false, "timeout": 600}
	maps.Copy(command, h.fields)
	identity := map[string]any{"event_name": snakeCase(h.event), "hooks": []any{command}}
	if h.matcher != nil {
		identity["matcher"] = h.matcher
	}
	text, _ := json.Marshal(identity, json.Deterministic(true)) // it was decoded from JSON
	return "sha256:" + digest(text)
}

func (k codexHooks) add(p *plan, h host, v invocation) error {
	if err := k.keepingTrust(p, h, func() error { return k.hookFile.add(p, h, v) }); err != nil {
		return err
	}
	return k.setShell(p, hook.CodexShellScript(v.hook(h)))
}

func (k codexHooks) remove(p *plan, h host) error {
	if err := k.keepingTrust(p, h, func() error { return k.hookFile.remove(p, h) }); err != nil {
		return err
	}
	return k.setShell(p, nil)
}

// keepingTrust changes the hooks. Afterwards those that install writes are trusted, and each
// of the others has the state that it had, though its position may be another.
func (k codexHooks) keepingTrust(p *plan, h host, change func() error) error {
	before, err := k.handlers(p)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	after, err := k.handlers(p)
	if err != nil {
		return err
	}
	return edit(p, k.config, tomledit.Parse, func(f *file, doc *tomledit.Document) error {
		wanted := map[string]map[string]any{}
		for _, old := range before {
			wanted[k.key(old)] = nil
			if old.isOwn && len(ownOf(after)) == 0 && k.state(doc, old) != nil {
				f.say("- trust in the %s hook", old.event)
			}
		}
		for _, now := range after {
			wanted[k.key(now)] = nil
			if i := slices.IndexFunc(before, now.isLike); i >= 0 {
				wanted[k.key(now)] = k.state(doc, before[i])
				before = slices.Delete(before, i, i+1)
			}
			if now.isOwn && k.isAsWritten(p, h, now) {
				wanted[k.key(now)] = map[string]any{"trusted_hash": trustHash(now)}
				if !reflect.DeepEqual(k.state(doc, now), wanted[k.key(now)]) {
					f.say("+ trust in Interlock's %s hook, without which Codex skips it", now.event)
				}
			}
		}
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if err := setTable(doc, []string{"hooks", "state", key}, wanted[key]); err != nil {
				return err
			}
		}
		return nil
	})
}

// isLike ignores where the two are.
func (h handler) isLike(other handler) bool { return trustHash(h) == trustHash(other) }

// setTable leaves a table where it is, unless it becomes empty.
func setTable(doc *tomledit.Document, path []string, values map[string]any) error {
	if len(values) == 0 {
		return doc.Delete(path...)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := doc.Set(append(slices.Clip(path), key), values[key]); err != nil {
			return err
		}
	}
	for _, key := range doc.Keys(path...) {
		if values[key] != nil {
			continue
		}
		if err := doc.Delete(append(slices.Clip(path), key)...); err != nil {
			return err
		}
	}
	return nil
}

func (k codexHooks) check(c *checkup, h host, v invocation) error {
	handlers, err := k.handlers(c.plan)
	if err != nil {
		return err
	}
	err = view(c.plan, k.config, tomledit.Parse, func(doc *tomledit.Document) {
		for _, own := range ownOf(handlers) {
			if k.state(doc, own)["trusted_hash"] != trustHash(own) {
				c.fault("Codex does not trust the %s hook, and skips it: %s", own.event, reinstall)
			} else if k.state(doc, own)["enabled"] == false {
				c.fault("the %s hook is switched off in %s: %s", own.event, k.config, reinstall)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, path := range slices.Concat([]string{k.config, "/etc/codex/config.toml", "/etc/codex/requirements.toml"}, c.projectFiles(".codex/config.toml")) {
		err := view(c.plan, path, tomledit.Parse, func(doc *tomledit.Document) {
			for _, name := range []string{"hooks", "codex_hooks"} {
				if doc.Get("features", name) == false {
					c.fault("features.%s in %s switches hooks off", name, path)
				}
			}
			if doc.Get("allow_managed_hooks_only") == true {
				c.fault("allow_managed_hooks_only in %s switches your hooks off", path)
			}
		})
		c.unread(err)
	}
	k.checkShell(c, h, v)
	return k.hookFile.check(c, h, v)
}
