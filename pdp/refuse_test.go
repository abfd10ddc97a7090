package pdp_test

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp"
)

// refused checks that neither engine opens a policy, with an error that holds
// every one of the parts.
func refused(t *testing.T, path string, parts ...string) {
	t.Helper()
	for _, engine := range engines {
		p, err := pdp.Open(path, pdp.WithMemoryState(), pdp.WithEngine(engine))
		if p != nil || err == nil {
			t.Errorf("%s opens %s, want an error with %q", engine, path, parts)
			continue
		}
		for _, part := range parts {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("the error lacks %q: %v", part, err)
			}
		}
	}
}

func TestBrokenToolGateSettings(t *testing.T) {
	enterTempDir(t)
	for _, c := range [][2]string{
		{`allowed_commands: ["npm run test:*"]`, "only the leading words"},
		{`allowed_commands: ["cd src && make"]`, "one command"},
		{`allowed_commands: rg`, "must be a list"},
		{`sql: {dialect: sqlite}`, "one of postgres"},
		{`sql: {readonly: true}`, `(did you mean "read_only"?)`},
		{`sql: {max_rows: 0}`, "leave it out for no cap"},
		{`sql: {forbidden_statements: [DROP TABLE]}`, "one of select"},
		{`sql: {forbidden_tables: [db.public.users]}`, "name or schema.name"},
		{`sql: {forbidden_tables: ["audit_%"]}`, "with * for any text"},
		{`sql: {forbidden_tables: [secrets，users]}`, "write one table"},
		{`tools: {run_sql: {sql: {max_rows: 5}}}`, "unless an argument has that role"},
		{`tools: {a: {roles: [ops]}}`, "goes under requires"},
		{`aliases: {save: write_file}`, "goes in a tool's entry"},
		{`sql: {allowed_functions: ["st_x(a)"]}`, "one function's name"},
		{`sensitive_hosts: ["https://example.com"]`, "no scheme or path"},
		{`tools: {a: {args: {skip: exclude}}}`, "an array of globs"},
		{`tools: {a: {aliases: [b]}, b: {}}`, "an entry of its own"},
		{`tools: {a: {aliases: [c]}, b: {aliases: [c]}}`, "already an alias of a"},
		{`tools: {"a*": {aliases: [b]}}`, "a glob cannot"},
		{`tools: {a: {requires: {roles: []}}}`, "would require nothing"},
		{`tools: {a: {requires: {}}}`, "give it roles or scopes"},
		{`tools: {a: {requires: {role: [x]}}}`, `(did you mean "roles"?)`},
		{`tools: {a: {windows: []}}`, "must be a list"},
		{`tools: {a: {windows: [{days: [sat]}]}}`, "needs a zone"},
		{`tools: {a: {windows: [{zone: EST}]}}`, "the name of a place"},
		{`tools: {a: {windows: [{zone: UTC, from: 10pm, to: "23:00"}]}}`, "24-hour clock"},
		{`tools: {a: {windows: [{zone: UTC, from: "22:00"}]}}`, "both from and to"},
		{`tools: {a: {windows: [{zone: UTC, days: [weekend]}]}}`, "not a day"},
		{`tools: {a: {outside_windows: ask}}`, "without windows"},
		{`tools: {a: {schema: {to: {type: string}}}}`, "goes under properties"},
		{`tools: {a: {schema: {properties: {to: {max_length: 3}}}}}`, `(did you mean "maxLength"?)`},
		{`tools: {a: {schema: {properties: {to: {type: text}}}}}`, "properties.to.type must be one of"},
		{`tools: {a: {schema: {properties: {to: {pattern: "(?!a)"}}}}}`, "RE2"},
		{`tools: {a: {schema: {properties: {to: {format: e-mail}}}}}`, `(did you mean "email"?)`},
		{`tools: {a: {schema: {$ref: "https://example.com/a.json"}}}`, "must stay inside the schema"},
		{`tools: {a: {schema: {$ref: "other.json"}}}`, "must stay inside the schema"},
		{`tools: {a: {schema: &s {not: *s}}}`, "holds itself"},
	} {
		create(t, "rules.yaml", "debug: false\n"+c[0]+"\n")
		refused(t, "rules.yaml", "rules.yaml:2:", c[1])
	}
}

func TestBrokenSettings(t *testing.T) {
	enterTempDir(t)
	for line, cause := range map[string]string{
		`allowed_dir: [a]`:                            `unknown key "allowed_dir" (did you mean "allowed_dirs"?)`,
		`tools: {a: {enable: false}}`:                 `(did you mean "enabled"?)`,
		`servers: {a: {remot: true}}`:                 `(did you mean "remote"?)`,
		`debug: true`:                                 `"debug" is already set on line 1`,
		`default: permit`:                             "one of allow, ask, deny",
		`default:`:                                    "one of allow, ask, deny",
		`tools: {a: {mode: allow}}`:                   "one of auto, ask, deny",
		`tools: {a: {enabled: }}`:                     "true or false",
		`tools: [a]`:                                  "must be a mapping",
		`tools: {"a[": {}}`:                           "valid glob",
		`tools: {a: {args: {p: path}}}`:               "one of read, list",
		`tools: {a: {args: {"p[0]": read}}}`:          "not an argument's key",
		`tools: {a: {args: {p: url, "p?": sql}}}`:     "already has a role",
		`tools: {write_file: {args: }}`:               "args is empty",
		`max_file_size: 1MB`:                          "whole number of bytes",
		`max_file_size: -1`:                           "whole number of bytes",
		`max_file_size: 0100`:                         "whole number of bytes",
		`forbidden_dirs: a`:                           "must be a list",
		`forbidden_dirs: [""]`:                        "piece of text",
		`forbidden_dirs: [**/.env]`:                   "needs quotes",
		`forbidden_dirs: [$HOME/.ssh]`:                "only ~ is expanded",
		`forbidden_dirs: ["a/*/../b"]`:                "cannot follow a wildcard",
		`forbidden_dirs: ["a/{b"]`:                    "not closed",
		`forbidden_dirs: ['a\b']`:                     "write / between folders",
		`allowed_hosts: ["https://example.com"]`:      "no scheme or path",
		`allowed_hosts: ["api.*.com"]`:                "not a host",
		`allowed_methods: [GET POST]`:                 "not an HTTP method",
		`tools: {a: {rate_limit: 10/week}}`:           "such as 10/min",
		`tools: {a: {rate_limit: 0/min}}`:             "above 0",
		`tools: {a: {approvers: 11}}`:                 "from 1 to 10",
		`approval: {timeout_seconds: 0}`:              "from 1 to",
		`output: {patterns: {a: "/E-[0-9]+/"}}`:       "without / around it",
		`allowed_commands: ["git status, ls"]`:        "one command",
		`notify: {channels: ["https://example.com"]}`: "from the environment",
		`approval: {allow: [a]}`:                      "without profile: formal",
		"---\ndefault: deny":                          "second YAML document",
		`tools: {"a ": {mode: deny}}`:                 "not a tool's name",
		"```":                                         "remove the ```",
		"\tmode: enforce":                             "indent with spaces",
	} {
		create(t, "rules.yaml", "debug: false\n"+line+"\n")
		refused(t, "rules.yaml", "rules.yaml:2:", cause)
	}

	create(t, "rules.yaml", "mode:\u00a0enforce\ndebug: true")
	refused(t, "rules.yaml", "the line holds a no-break space")
	create(t, "rules.json", "{\n\"mode\": \"on\",\n\"defaults\": \"ask\"\n}")
	refused(t, "rules.json", "rules.json:2: mode", "rules.json:3: unknown key")
}

func TestBrokenRego(t *testing.T) {
	enterTempDir(t)
	const deny = `deny contains {"rule": "r"} if `
	for line, cause := range map[string]string{
		deny + `{ input.tool == }`:               "rego_parse_error",
		deny + `x > 1`:                           "unsafe",
		deny + `input.tol == "a"`:                "undefined ref: input.tol",
		deny + `input.principal.role == "a"`:     "undefined ref: input.principal.role",
		deny + `input.tool == 1`:                 "match error",
		deny + `http.send({})`:                   "http.send is refused",
		deny + `net.lookup_ip_addr("localhost")`: "net.lookup_ip_addr is refused",
		deny + `time.now_ns() > 0`:               "the time is input.now",
		deny + `rand.intn("a", 2) == 1`:          "rand.intn is refused",
		deny + `uuid.rfc4122("a")`:               "uuid.rfc4122 is refused",
		deny + `opa.runtime()`:                   "opa.runtime is refused",

		deny + `crypto.x509.parse_and_verify_certificates("")`: "is refused",

		`deny if input.tool == "a"`: "set of findings",
		`default allow := true`:     "set of findings",
		`deny contains 1`:           "set of findings",
		`label := "a"`:              "a set of strings",
		`obligation contains "a"`:   "a set of objects",
	} {
		create(t, "own.rego", "package interlock\n\n"+line+"\n")
		refused(t, "own.rego", "own.rego:3:", cause)
	}

	create(t, "own.rego", "package interlok\nlimit := 5")
	refused(t, "own.rego", "own.rego:1:", "would decide nothing")
	create(t, "own.rego", "package interlock_lib.files\n_allowed(_) := true")
	refused(t, "own.rego", "own.rego:2:", "reserved")
}

func TestMissingOrIncompletePolicy(t *testing.T) {
	enterTempDir(t)
	files{
		"empty.yaml": "", "comments.yaml": "# default: allow\n---\n", "empty.rego": "", "folder/": "",
		"misnamed/policy.yaml": someSettings,
		"two/rules.yaml":       someSettings, "two/rules.json": someJSON,
		"dangling/rules.yaml": someSettings, "dangling/own.rego -> nowhere": "",
		"linked/rules.yaml": someSettings, "linked/lib -> ../lib": "", "lib/own.rego": someRego,
		"device/rules.yaml": someSettings, "device/own.rego -> /dev/null": "",
		"data/own.rego": someRego, "data/data.json": "[]",
		"above/policy/Rules.yml": someSettings, "above/policy/own.rego": someRego,
		"project/own.rego": someRego, "project/alerts/rules.yaml": "groups: []",
		"text.tgz":   someSettings,
		"empty.tgz":  files{".manifest": "{}"}.archive(t),
		"nested.tgz": files{"policy/rules.yaml": someSettings, "policy/own.rego": someRego}.archive(t),
		"broken.tgz": files{"rules.yaml": "\nmode: on"}.archive(t),
	}.create(t)
	for path, cause := range map[string]string{
		"":              "path is empty",
		"missing.yaml":  "no such file",
		"empty.yaml":    "the policy is empty",
		"comments.yaml": "the policy is empty",
		"empty.rego":    "empty module",
		"folder":        "the policy is empty",
		"misnamed":      "rules.yaml",
		"two":           "both hold settings",
		"dangling":      "own.rego",
		"linked":        "own.rego would be ignored",
		"device":        "own.rego is not a regular file",
		"data":          "must be an object",
		"above":         "policy/Rules.yml would be ignored",
		"text.tgz":      "gzip",
		"empty.tgz":     "the policy is empty",
		"nested.tgz":    "policy/rules.yaml would be ignored",
		"broken.tgz":    "rules.yaml:2:",
	} {
		refused(t, path, path, cause)
	}
	open(t, "project", pdp.EngineCompiled)
}

func TestUnknownEngine(t *testing.T) {
	if _, err := pdp.OpenDefault(pdp.WithEngine("wasm")); err == nil || !strings.Contains(err.Error(), "compiled or opa") {
		t.Errorf("got %v", err)
	}
}
