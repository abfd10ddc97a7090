package install

import (
	"errors"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
	"github.com/interlock/interlock/pdp/authoring"
)

var (
	claudeLists    = []string{"denyRead", "allowRead", "denyWrite"}
	claudeSwitches = []string{"enabled", "failIfUnavailable"}
)

// switched is the key in [written].Added of the settings that --sandbox has set.
const switched = "switched"

// claudeProject is the project's folder on Linux. In the user's settings, a relative path starts
// from ~/.claude, and a glob that starts with a wildcard is dropped.
const claudeProject = "/proc/self/cwd/"

// claudeRules returns the entries of each of the claudeLists.
func claudeRules(rules *authoring.FileRules) map[string][]string {
	lists := map[string][]string{}
	if rules == nil {
		return lists
	}
	top := claudeProject
	if runtime.GOOS != "linux" {
		top = "~/" // a glob costs no walk there, and the system's certificates must stay readable
	}
	add := func(list, glob string) {
		if strings.HasPrefix(glob, "**") {
			glob = top + glob
		}
		if !slices.Contains(lists[list], glob) {
			lists[list] = append(lists[list], glob)
		}
	}
	for _, glob := range rules.Forbidden {
		add("denyRead", glob)
	}
	for _, glob := range rules.Exceptions {
		add("allowRead", glob)
		if last := glob[strings.LastIndexByte(glob, '/')+1:]; hasWildcard(glob) && !strings.Contains(last, ".") { // a folder
			add("allowRead", glob+"/**")
		}
	}
	if slices.Contains(rules.Forbidden, anywhere+"*.pem") {
		add("allowRead", anywhere+"certifi/cacert.pem") // Python's public roots, without which it has no HTTPS
	}
	for _, glob := range slices.Concat(rules.ReadOnly, hostFiles(rules)) {
		switch name, isPossible := atProjectTop(glob); {
		case strings.HasPrefix(name, ".claude/"): // the sandbox has rules of its own for these
		case runtime.GOOS != "linux" || name == glob && isPossible:
			add("denyWrite", glob)
		case isPossible:
			add("denyWrite", claudeProject+name)
		}
	}
	return lists
}

func (k claudeHooks) setRules(p *plan, rules *authoring.FileRules, switchOn bool) error {
	if switchOn {
		if err := canSandboxClaude(); err != nil {
			return err
		}
	}
	return edit(p, k.path, jsonedit.ParseOptional, func(f *file, doc *jsonedit.Document) error {
		wanted := claudeRules(rules)
		for _, list := range claudeLists {
			if err := p.setEntries(f, doc, []string{"sandbox", "filesystem", list}, wanted[list]); err != nil {
				return err
			}
		}
		added := p.record.of(f).Added
		for _, name := range claudeSwitches {
			key := []string{"sandbox", name}
			isOn := jsonedit.Decode(doc.Get(key...)) == true
			var err error
			switch {
			case switchOn && !isOn:
				added[switched] = append(added[switched], name)
				f.say("+ sandbox.%s: true", name)
				err = doc.Put(key, true)
			case rules != nil || !isOn || !slices.Contains(added[switched], name):
			case p.original(f).Get(key...) != nil:
				f.say("- sandbox.%s: true", name)
				err = doc.Put(key, jsonedit.Decode(p.original(f).Get(key...)))
			default:
				f.say("- sandbox.%s: true", name)
				doc.Delete(key...)
				p.prune(f, doc, "sandbox")
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// setEntries makes a list hold some entries, in the place of those that install put there before. The user's own stay.
func (p *plan) setEntries(f *file, doc *jsonedit.Document, path, wanted []string) error {
	name, added := strings.Join(path, "."), p.record.of(f).Added
	var removed, appended int
	for i, entry := range slices.Backward(jsonedit.Strings(doc.Get(path...))) {
		if slices.Contains(added[name], entry) && !slices.Contains(wanted, entry) {
			jsonedit.RemoveElement(jsonedit.ArrayOf(doc.Get(path...)), i)
			removed++
		}
	}
	added[name] = slices.DeleteFunc(added[name], func(entry string) bool { return !slices.Contains(wanted, entry) })
	for _, entry := range wanted {
		if slices.Contains(jsonedit.Strings(doc.Get(path...)), entry) {
			continue
		}
		if err := doc.Append(path, entry); err != nil {
			return err
		}
		added[name] = append(added[name], entry)
		appended++
	}
	if removed > 0 {
		f.say("- %s: %d of the policy's file rules", name, removed)
		p.prune(f, doc, path...)
	}
	if appended > 0 {
		f.say("+ %s: %d of the policy's file rules, for when the sandbox is on", name, appended)
	}
	return nil
}

func canSandboxClaude() error {
	_, errWrap := exec.LookPath("bwrap")
	_, errRelay := exec.LookPath("socat")
	if runtime.GOOS == "linux" && (errWrap != nil || errRelay != nil) {
		return errors.New("the sandbox of Claude Code needs bwrap and socat: install the packages bubblewrap and socat")
	}
	return nil
}

func (k claudeHooks) checkRules(c *checkup, rules *authoring.FileRules) {
	var isOn bool
	for _, path := range k.settingsFiles(c) {
		c.unread(view(c.plan, path, jsonedit.ParseOptional, func(doc *jsonedit.Document) {
			if enabled, isSet := jsonedit.Decode(doc.Get("sandbox", "enabled")).(bool); isSet {
				isOn = enabled
			}
		}))
	}
	isStale := c.wouldChange(k.path, func() error { return k.setRules(c.plan, rules, false) })
	switch err := canSandboxClaude(); {
	case !isOn && isStale:
		c.note(staleRules)
	case !isOn:
		c.note("its sandbox is off, so a program that a command starts can open any file: `interlock install --sandbox` switches it on")
	case isStale:
		c.fault(staleRules)
	case err != nil:
		c.fault("%v", err)
	}
}

// hostFiles returns those protected files of a project that are in a host's own folder. The sandbox
// makes a placeholder for a path that is missing, which for any other would be in the user's way.
func hostFiles(rules *authoring.FileRules) []string {
	return slices.DeleteFunc(slices.Clone(rules.Protected), func(glob string) bool {
		folder, _, isInFolder := strings.Cut(strings.TrimPrefix(glob, anywhere), "/")
		return !isInFolder || folder[0] != '.' || folder == ".github" || folder == ".config"
	})
}

// atProjectTop returns a path for denyWrite, which takes no wildcard on Linux, relative if it is in the project.
func atProjectTop(glob string) (top string, isPossible bool) {
	top = strings.TrimPrefix(glob, anywhere)
	return top, !hasWildcard(top)
}
