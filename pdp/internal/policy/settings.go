package policy

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Settings is a policy's settings file, with the defaults filled in.
type Settings struct {
	Shadow   bool   // decide, but change nothing
	Debug    bool   // tell agents the whole reason
	Default  string // the effect for a call that nothing admits
	AllowCwd bool
	Text     TextSettings
	Approval Approval
	Audit    Audit
	Notify   Notify
	Memory   Memory
	Disables bool // some entry has enabled: false
	// ShadowRules holds globs of the rules that only record.
	ShadowRules []string
	// HoldChanges withholds a tool whose definition differs from its pin.
	HoldChanges bool
	// Outbound is the effect for an outbound call in a session that has been exposed.
	Outbound string

	describeRules, allowTemp bool
	programs                 *programs.Table // nil without that key

	allowedDirs, forbiddenDirs, readOnlyDirs []located
	readableDirs                             []located
	allowedHosts                             []located
	sensitiveDirs, sensitiveHosts            []located
	sql                                      sqlSettings
	// library holds the values of [librarySettings] by their keys.
	library map[string]value.Value

	tools       *toolTable // nil without a tools key
	admit       string     // empty if it is not set
	rego        *compiled
	defaultMode string
	safetyModes map[string]string
	remote      map[string]bool // by server, or "*"
}

var (
	effects = []string{"allow", "ask", "deny"}
	modes   = []string{"auto", "ask", "deny"}
	method  = regexp.MustCompile(`^[A-Za-z-]+$`)
)

// librarySettings declares the settings that only Rego needs to act on. The library reads
// each as data.interlock_config.KEY.
var librarySettings = []struct {
	key   string
	read  func(*reader, field) value.Value
	unset value.Value // undefined if it is then absent
}{
	{"max_file_size", countOf("bytes"), value.Value{}},
	{"overwrite", oneOf(effects...), value.String("ask")},
	{"delete", oneOf(effects...), value.String("allow")},
	{"other_hosts", oneOf("deny", "ask"), value.String("deny")},
	{"allowed_methods", (*reader).methods, value.Strings([]string{"GET", "HEAD"})},
	{"allowed_commands", (*reader).commands, commandsValue(nil, nil)},
	{"allowed_variables", (*reader).variables, value.Array()},
	{"sandboxed_commands", oneOf("ask", "allow"), value.String("ask")},
}

func oneOf(words ...string) func(*reader, field) value.Value {
	return func(r *reader, f field) value.Value { return value.String(r.choice(f, words...)) }
}

func countOf(unit string) func(*reader, field) value.Value {
	return func(r *reader, f field) value.Value { return value.Int(r.count(f, unit)) }
}

// parseSettings reports empty if there is no file or it sets nothing.
func parseSettings(file *source.File) (s Settings, empty bool, err error) {
	s = Settings{
		Approval: defaultApproval, Audit: defaultAudit, Notify: defaultNotify, Memory: defaultMemory,
		library:     map[string]value.Value{},
		safetyModes: map[string]string{"low": "auto", "medium": "ask", "high": "ask"},
		remote:      map[string]bool{},
		Text:        defaultText(),
		sql:         defaultSQL,
	}
	for _, setting := range librarySettings {
		s.library[setting.key] = setting.unset
	}
	if file == nil {
		s.Default, s.Outbound = "deny", "allow"
		return s, true, nil
	}
	r := &reader{file: file.Name}
	root, err := r.document(file.Text)
	if err != nil {
		return s, false, err
	}
	var tools *field // read last, since an entry's sql starts from the file's
	known := keys{
		"mode":    func(f field) { s.Shadow = r.choice(f, "enforce", "shadow") == "shadow" },
		"debug":   func(f field) { s.Debug = r.boolean(f) },
		"default": func(f field) { s.Default = r.choice(f, effects...) },
		"admit":   func(f field) { s.admit = r.choice(f, "listed", "profiled") },
		"tools":   func(f field) { tools = &f },

		"aliases":        r.misplaced("in a tool's entry, as in tools: {write_file: {aliases: [save]}}"),
		"changed_tools":  func(f field) { s.HoldChanges = r.choice(f, "log", "hold") == "hold" },
		"shadow_rules":   func(f field) { s.ShadowRules = r.ruleGlobs(f) },
		"describe_rules": func(f field) { s.describeRules = r.boolean(f) },

		"allowed_dirs":   func(f field) { s.allowedDirs = r.texts(f) },
		"allow_cwd":      func(f field) { s.AllowCwd = r.boolean(f) },
		"allow_temp":     func(f field) { s.allowTemp = r.boolean(f) },
		"readable_dirs":  func(f field) { s.readableDirs = r.texts(f) },
		"forbidden_dirs": func(f field) { s.forbiddenDirs = r.texts(f) },
		"read_only_dirs": func(f field) { s.readOnlyDirs = r.texts(f) },

		"allowed_hosts": func(f field) { s.allowedHosts = r.texts(f) },
		"programs":      func(f field) { s.programs = r.programs(f) },

		"approval":   func(f field) { r.approval(f, &s) },
		"audit":      func(f field) { r.audit(f, &s.Audit) },
		"notify":     func(f field) { r.notify(f, &s.Notify) },
		"flows":      func(f field) { r.mapping(f, keys{"outbound": func(f field) { s.Outbound = r.choice(f, effects...) }}) },
		"memory":     func(f field) { r.memory(f, &s.Memory) },
		"breaker":    func(f field) { r.breaker(f, &s.Memory) },
		"provenance": func(f field) { r.provenance(f, &s.Memory) },
		"live_data":  func(f field) { s.Memory.Live = r.liveData(f) },
		"servers":    func(f field) { r.servers(f, &s) },

		"sensitive_dirs":  func(f field) { s.sensitiveDirs = r.texts(f) },
		"sensitive_hosts": func(f field) { s.sensitiveHosts = r.texts(f) },
		"sql":             func(f field) { s.sql = r.sql(f, s.sql) },

		"input":           func(f field) { r.input(f, &s.Text) },
		"output":          func(f field) { r.output(f, &s.Text) },
		"judge":           func(f field) { r.judge(f, &s.Text) },
		"trusted_callers": func(f field) { r.trustedCallers(f, &s.Text) },
	}
	for _, setting := range librarySettings {
		known[setting.key] = func(f field) { s.library[setting.key] = setting.read(r, f) }
	}
	r.mapping(root, known)
	if tools != nil {
		s.tools = r.tools(*tools, s.sql)
		r.checkEntries(s.tools)
	}
	if s.Default == "" && (s.Approval.profile == "explore" || s.Approval.profile == "formal") {
		s.Default = "ask"
	}
	s.Default = cmp.Or(s.Default, "deny")
	if s.Outbound == "" && slices.ContainsFunc(s.tools.entries(), (*entry).setsFlows) {
		s.Outbound = "ask" // or those keys would do nothing
	}
	s.Outbound = cmp.Or(s.Outbound, "allow")
	s.Disables = slices.ContainsFunc(s.tools.entries(), func(e *entry) bool { return e.disabled })
	s.Memory.takeEntries(s.tools.entries())
	r.checkKinds(&s)
	return s, isNull(root.node), errors.Join(r.errs...)
}

func (r *reader) methods(f field) value.Value {
	var methods []string
	for _, m := range r.texts(f) {
		if !method.MatchString(m.text) {
			r.errs = append(r.errs, m.errorf("not an HTTP method"))
		}
		methods = append(methods, strings.ToUpper(m.text))
	}
	return value.Strings(methods)
}

func (r *reader) servers(f field, s *Settings) {
	for _, server := range r.fields(f) {
		r.mapping(server, keys{"remote": func(f field) { s.remote[server.name] = r.boolean(f) }})
	}
}
