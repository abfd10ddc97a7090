package pdp_test

import (
	"testing"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestRulesNotes(t *testing.T) {
	enterTempDir(t)
	const settings = `
allowed_dirs: [work]
forbidden_dirs: [work/private]
allowed_hosts: [example.com]
max_file_size: 100
allowed_commands: [rg, go vet]
sql: {max_rows: 50, forbidden_tables: [secrets]}
admit: profiled
tools:
  run: {args: {command: shell}}
  drop: {mode: deny}
  deploy:
    mode: ask
    requires: {roles: [ops, admin]}
    windows: [{days: [sat, sun], from: "22:00", to: "02:00", zone: Europe/Berlin}]
    schema: {required: [ticket]}
`
	files{"on.yaml": "describe_rules: true" + settings, "off.yaml": settings, "shadow.yaml": "describe_rules: true\nmode: shadow" + settings}.create(t)
	on, off, shadow := open(t, "on.yaml", engines[0]), open(t, "off.yaml", engines[0]), open(t, "shadow.yaml", engines[0])
	for name, want := range map[string]string{
		"read_graph":     "",
		"drop":           "Policy: every call is refused.",
		"write_file":     "Policy: paths must be in the allowed folders; replacing a file needs approval; content is at most 100 bytes.",
		"directory_tree": "Policy: paths must be in the allowed folders; some folders cannot be searched.",
		"fetch":          "Policy: a URL outside the allowed hosts is refused; methods: GET, HEAD.",
		"query": "Policy: SQL is read as postgres; read-only queries, with no locks or transactions; some tables are off limits; " +
			"a query returns at most 50 rows.",
		"run": "Policy: paths must be in the allowed folders; replacing a file needs approval; allowed commands: rg, go vet; " +
			"other commands, variables and substitutions need approval.",
		"deploy": "Policy: every call needs approval; the caller needs the role ops or admin; " +
			`a call outside Sat/Sun 22:00-02:00 Europe/Berlin is refused; the arguments must also fit the schema {"required":["ticket"]}.`,
	} {
		tool := &pb.Tool{Name: name}
		if got := filter(t, on, tool)[0].GetRulesNote(); got != want {
			t.Errorf("%s: got %q", name, got)
		}
		if got := filter(t, off, tool)[0].GetRulesNote() + filter(t, shadow, tool)[0].GetRulesNote(); got != "" {
			t.Errorf("%s, unasked or in shadow mode: got %q", name, got)
		}
	}
}
