// Package policy loads settings and Rego, and says what they mean for a tool.
package policy

import (
	"errors"
	"fmt"
	"os"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Policy never changes once loaded.
type Policy struct {
	// Revision names the policy by its content, wherever it is stored.
	Revision string
	// Rules is what the engine evaluates.
	Rules engine.Policy
	// Marks is what facts need to know of the lists.
	Marks Marks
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
	home, _ := os.UserHomeDir() // without one, an entry that needs it is an error
	p.Rules.Config, err = p.config(&folderMaker{disk: d, base: files.Folder(), home: home}, private, append([]*source.Files{files}, beside...))
	p.Rules.Kinds = p.kinds()
	p.rego = &compiled{rules: p.Rules}
	return p, err
}

// config returns what the library reads as data.interlock_config.
func (p *Policy) config(m *folderMaker, private []string, policies []*source.Files) (value.Value, error) {
	allowed, errAllowed := m.list(p.allowedDirs)
	forbidden, errForbidden := m.list(p.forbiddenDirs)
	forbids := source.Digest([]engine.Source{{Text: string(forbidden.value().AppendJSON(nil))}})
	errForbidden = errors.Join(errForbidden, m.addPrivate(forbidden, private))
	readOnly, errReadOnly := m.list(p.readOnlyDirs)
	protected, errProtected := m.protected(private, policies)
	hosts, errHosts := hostList(p.allowedHosts)
	sensitive, errSensitive := m.list(p.sensitiveDirs)
	_, errSensitiveHosts := hostList(p.sensitiveHosts)
	if err := errors.Join(errAllowed, errForbidden, errReadOnly, errProtected, errHosts, errSensitive, errSensitiveHosts); err != nil {
		return value.Value{}, err
	}
	p.Marks = Marks{Forbids: forbids, Forbidden: forbidden.matcher(), SensitiveDirs: sensitive.matcher(), SensitiveHosts: hostNames(p.sensitiveHosts)}
	p.Marks.Roots = m.roots(&p.Settings)
	config := value.New(value.KindObject)
	config.Put(value.String("allowed"), allowed.value())
	config.Put(value.String("forbidden"), forbidden.value())
	config.Put(value.String("read_only"), readOnly.value())
	config.Put(value.String("protected"), protected.value())
	config.Put(value.String("allow_cwd"), value.Bool(p.AllowCwd))
	config.Put(value.String("overwrite"), value.String(p.overwrite))
	config.Put(value.String("delete"), value.String(p.delete))
	config.Put(value.String("hosts"), hosts)
	config.Put(value.String("other_hosts"), value.String(p.otherHosts))
	config.Put(value.String("methods"), value.Strings(p.allowedMethods))
	config.Put(value.String("default_effect"), value.String(p.Default))
	config.Put(value.String("outbound"), value.String(p.Outbound))
	config.Put(value.String("programs"), value.Strings(programNames()))
	config.Put(value.String("commands"), commandKeys(p.allowedCommands))
	if p.Marks.SensitiveDirs != nil || p.Marks.SensitiveHosts != nil {
		modes := p.safetyModes
		config.Put(value.String("sensitive_modes"), value.NewShape("medium", "high").Object(value.String(modes["medium"]), value.String(modes["high"])))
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
	if p.maxFileSize >= 0 {
		config.Put(value.String("max_file_size"), value.Int(p.maxFileSize))
	}
	return config, nil
}
