package install

import (
	"bytes"
	"maps"
	"os"
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/wrap"
)

// Undo takes Interlock out of hosts. A file that is as [Install] left it gets its earlier
// text back, and any other loses only Interlock's parts. After an error nothing has changed.
func Undo(o Options) (*Result, error) {
	p, err := newPlan()
	if err != nil {
		return nil, err
	}
	hosts, err := p.choose(o.Hosts)
	if err != nil {
		return nil, err
	}
	if len(o.Servers.Only) > 0 {
		return p.undoServers(hosts, o)
	}
	result := new(Result)
	for _, h := range hosts {
		p.owner = h.Name
		if err := unwrapServers(p, h, o.Program, func(wrap.Entry) bool { return true }); err != nil {
			return nil, err
		}
		if err := h.guard.remove(p, h); err != nil {
			return nil, err
		}
		if box, has := h.guard.(sandbox); has {
			if err := box.setRules(p, nil, false); err != nil {
				return nil, err
			}
		}
		p.restore(h.Name)
		delete(p.record.Skipped, h.Name)
		if slices.ContainsFunc(p.files, func(f *file) bool { return f.owner == h.Name && f.changes() }) {
			result.Hosts = append(result.Hosts, h.Name)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.record.Files)) {
		if owner := p.record.Files[path].Owner; slices.Contains(o.Hosts, owner) || len(o.Hosts) == 0 && slices.Contains(HostNames(), owner) {
			result.Notes = append(result.Notes, path+" stays as it is: to undo it, set the host's variables as they were at install.")
		}
	}
	if err := p.removePolicy(result); err != nil {
		return nil, err
	}
	if err := p.finish(result, o.DryRun); err != nil {
		return nil, err
	}
	if !o.DryRun {
		removeEmpty(p.record.Folders)
	}
	return result, nil
}

// recorded returns the files that installing has written for an owner.
func (p *plan) recorded(owner string) (files []*file, err error) {
	for _, path := range slices.Sorted(maps.Keys(p.record.Files)) {
		if p.record.Files[path].Owner != owner {
			continue
		}
		f, err := p.open(path)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// restore gives an owner's untouched files their earlier texts, and forgets its files. It takes
// only those that are open: the others are where another environment puts that host.
func (p *plan) restore(owner string) {
	for _, f := range p.files {
		if p.record.of(f).Owner != owner {
			continue
		}
		switch w := p.record.of(f); {
		case w.isUntouched(f) && w.Before != nil:
			f.after = w.Before
			f.say("It is again as it was before install.")
		case w.isUntouched(f) || w.Before == nil && len(bytes.Trim(f.after, "{} \t\r\n")) == 0:
			f.after = nil
			f.say("It is removed, since install made it.")
		default:
			f.say("Other changes since install stay.")
		}
		f.owner = owner
		delete(p.record.Files, f.path)
	}
}

// removePolicy removes the first policy, unless it has been edited or may be in use.
func (p *plan) removePolicy(result *Result) error {
	files, err := p.recorded(policyOwner)
	if err != nil || len(files) == 0 {
		return err
	}
	for _, w := range p.record.Files {
		if w.Owner != "" && w.Owner != policyOwner {
			return nil
		}
	}
	for _, h := range p.hosts {
		if v, err := h.guard.installed(p, h); err != nil || v != nil && v.value("--policy") == p.policy {
			return nil //nolint:nilerr // a file that cannot be read may name it
		}
	}
	isEdited := slices.ContainsFunc(files, func(f *file) bool { return !p.record.of(f).isUntouched(f) })
	if !isEdited && !p.hasMoreThan(files) && !p.isNamedByServers() {
		p.restore(policyOwner)
		return nil
	}
	for _, f := range files {
		delete(p.record.Files, f.path)
	}
	result.Notes = append(result.Notes, "The policy in "+p.policy+" stays, since it has been edited or a proxy names it.")
	return nil
}

func (p *plan) hasMoreThan(files []*file) bool {
	entries, _ := os.ReadDir(p.policy) // its files have just been read
	return len(entries) > len(files)
}

func (p *plan) isNamedByServers() bool {
	for _, h := range p.hosts {
		for _, path := range h.servers {
			if f, err := p.open(path); err != nil || bytes.Contains(f.after, []byte(p.policy)) {
				return true
			}
		}
	}
	return false
}
