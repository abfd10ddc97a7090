// Package policy loads settings and Rego, and says what they mean for a tool.
package policy

import (
	"errors"
	"fmt"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Policy never changes once loaded.
type Policy struct {
	// Revision names the policy by its content, wherever it is stored.
	Revision string
	// Rules is what the engine evaluates.
	Rules engine.Policy
	// Matchers is what facts need to know of the lists.
	Matchers Matchers
	Settings

	file *source.File // of the settings, or nil
}

// Load checks the files. Private holds the paths of the state and of credentials, which
// no tool may reach. Nor may one change the policies beside this one.
func Load(files *source.Files, d *disk.Disk, private []string, beside ...*source.Files) (*Policy, error) {
	contents, err := files.Contents()
	if err != nil {
		return nil, err
	}
	p := &Policy{Revision: files.Revision(), Rules: engine.Policy{Modules: contents.Modules, Data: contents.Data}, file: contents.Settings}
	var empty bool
	if p.Settings, empty, err = parseSettings(p.file); err != nil {
		return nil, err
	}
	if empty && len(contents.Modules) == 0 {
		return nil, fmt.Errorf("%s: the policy is empty: it has no settings (rules.yaml) and no Rego (*.rego)", files.Name())
	}
	if err := p.checkLive(); err != nil {
		return nil, err
	}
	p.Rules.Live = p.Memory.Live
	p.Rules.Config, err = p.config(&folderMaker{disk: d, base: files.Folder(), home: d.Home}, private, append([]*source.Files{files}, beside...))
	p.Rules.Kinds = p.kinds()
	p.rego = &compiled{rules: p.Rules}
	return p, err
}

// Check loads files as a decision point would, Rego and all, for a caller that will decide
// nothing with them. If only the Rego is at fault, it returns the policy beside the error.
func Check(files *source.Files) (*Policy, error) {
	p, err := Load(files, disk.New(), nil)
	if err != nil {
		return nil, err
	}
	_, err = p.Compile(engine.Options{Mode: engine.Reference})
	return p, err
}

// config returns what the library reads as data.interlock_config.
func (p *Policy) config(m *folderMaker, private []string, policies []*source.Files) (value.Value, error) {
	allowed, errAllowed := m.list(p.allowedDirs)
	readable, errReadable := m.list(p.readableDirs)
	forbidden, errForbidden := m.list(p.forbiddenDirs)
	forbids := source.Digest([]engine.File{{Text: string(forbidden.value().AppendJSON(nil))}})
	errForbidden = errors.Join(errForbidden, m.addPrivate(forbidden, private))
	readOnly, errReadOnly := m.list(p.readOnlyDirs)
	protected, errProtected := m.protected(private, policies)
	hosts, errHosts := hostList(p.allowedHosts)
	sensitive, errSensitive := m.list(p.sensitiveDirs)
	_, errSensitiveHosts := hostList(p.sensitiveHosts)
	if err := errors.Join(errAllowed, errReadable, errForbidden, errReadOnly, errProtected, errHosts, errSensitive, errSensitiveHosts); err != nil {
		return value.Value{}, err
	}
	p.Matchers = Matchers{Forbids: forbids, Forbidden: forbidden.matcher(), SensitiveDirs: sensitive.matcher(), SensitiveHosts: hostNames(p.sensitiveHosts)}
	p.Matchers.Roots = m.roots(&p.Settings)
	p.Matchers.Programs = p.programs
	p.Matchers.Provenance = p.Memory.Provenance
	p.Matchers.AllowTemp = p.allowTemp
	p.Matchers.AllowReaders = p.allowsGroup(programs.Readers)
	config := value.New(value.KindObject)
	config.Put(value.String("allowed"), allowed.value())
	config.Put(value.String("readable"), readable.value())
	config.Put(value.String("forbidden"), forbidden.value())
	config.Put(value.String("read_only"), readOnly.value())
	config.Put(value.String("protected"), protected.value())
	config.Put(value.String("allow_cwd"), value.Bool(p.AllowCwd))
	config.Put(value.String("hosts"), hosts)
	config.Put(value.String("default_effect"), value.String(p.Default))
	config.Put(value.String("outbound"), value.String(p.Outbound))
	config.Put(value.String("programs"), value.Strings(programNames()))
	if p.Matchers.SensitiveDirs != nil || p.Matchers.SensitiveHosts != nil {
		modes := value.New(value.KindObject)
		for _, tier := range tiers[1:] { // a sensitive call is never low
			modes.Put(value.String(tier), value.String(p.safetyModes[tier]))
		}
		config.Put(value.String("sensitive_modes"), modes)
	}
	if p.Memory.Breaker {
		config.Put(value.String("breaker"), p.Memory.breaker)
	}
	if p.Memory.Provenance {
		config.Put(value.String("provenance"), p.Memory.provenance)
	}
	if len(p.ShadowRules) > 0 {
		config.Put(value.String("never_shadowed"), value.Strings(neverShadowed))
	}
	if p.ShadowsRule("path.forbidden") || p.ShadowsRule("path.reveals") { // or else those guard these
		own := new(folderList)
		if err := m.addPrivate(own, private); err != nil {
			return value.Value{}, err
		}
		config.Put(value.String("private"), own.value())
	}
	for _, setting := range librarySettings {
		if v := p.library[setting.key]; v.Defined() {
			config.Put(value.String(setting.key), v)
		}
	}
	return config, nil
}
