// Package policy loads settings and Rego, and says what they mean for a tool.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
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
}

// Load reads a settings file, a Rego file, a folder or an OPA bundle. Private
// holds the paths of the state and of credentials, which no tool may reach.
func Load(path string, d *disk.Disk, private []string) (*Policy, error) {
	if path == "" {
		return nil, errors.New("the policy's path is empty")
	}
	s, err := readSources(path)
	if err != nil {
		return nil, err
	}
	s.private = private
	return assemble(s, d)
}

// Default returns the embedded policy.
func Default(d *disk.Disk, private []string) (*Policy, error) {
	const name = "default/rules.yaml"
	text, err := fs.ReadFile(bundles.FS, name)
	if err != nil {
		return nil, err
	}
	return assemble(&sources{path: name, private: private, settings: &file{name: name, text: string(text)}}, d)
}

func assemble(s *sources, d *disk.Disk) (*Policy, error) {
	data, err := s.readData()
	if err != nil {
		return nil, err
	}
	if bundled := data.Field(bundledSettings); bundled.Defined() {
		if err := s.addSettings(file{name: s.path + ": data." + bundledSettings, text: string(bundled.AppendJSON(nil))}); err != nil {
			return nil, err
		}
	}
	p := &Policy{Revision: s.revision(), Rules: engine.Policy{Data: data}}
	for _, module := range s.modules {
		p.Rules.Modules = append(p.Rules.Modules, engine.Source{Name: module.name, Text: module.text})
	}
	var empty bool
	if p.Settings, empty, err = parseSettings(s.settings); err != nil {
		return nil, err
	}
	if empty && len(s.modules) == 0 {
		return nil, fmt.Errorf("%s: the policy is empty: it has no settings (rules.yaml) and no Rego (*.rego)", s.path)
	}
	home, _ := os.UserHomeDir() // without one, an entry that needs it is an error
	p.Rules.Config, err = p.config(&folderMaker{disk: d, base: s.folder, home: home}, s)
	return p, err
}

// revision hashes the policy's files, the library and the profiles.
func (s *sources) revision() string {
	hash := sha256.New()
	add := func(name, text string) { fmt.Fprintf(hash, "%q %d\n%s", name, len(text), text) }
	for _, source := range engine.Library() {
		add(source.Name, source.Text)
	}
	for _, f := range profileFiles() {
		add(f.name, f.text)
	}
	if s.settings != nil {
		add("settings", s.settings.text)
	}
	for _, f := range append(s.modules[:len(s.modules):len(s.modules)], s.data...) {
		add(filepath.ToSlash(f.relative), f.text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// config returns what the library reads as data.interlock_config.
func (p *Policy) config(m *folderMaker, s *sources) (value.Value, error) {
	allowed, errAllowed := m.list(p.allowedDirs)
	forbidden, errForbidden := m.list(p.forbiddenDirs)
	errForbidden = errors.Join(errForbidden, m.addPrivate(forbidden, s.private))
	readOnly, errReadOnly := m.list(p.readOnlyDirs)
	protected, errProtected := m.protected(s)
	hosts, errHosts := hostList(p.allowedHosts)
	sensitive, errSensitive := m.list(p.sensitiveDirs)
	_, errSensitiveHosts := hostList(p.sensitiveHosts)
	if err := errors.Join(errAllowed, errForbidden, errReadOnly, errProtected, errHosts, errSensitive, errSensitiveHosts); err != nil {
		return value.Value{}, err
	}
	p.Marks = Marks{Forbidden: forbidden.matcher(), SensitiveDirs: sensitive.matcher(), SensitiveHosts: hostNames(p.sensitiveHosts)}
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
	if p.maxFileSize >= 0 {
		config.Put(value.String("max_file_size"), value.Int(p.maxFileSize))
	}
	return config, nil
}
