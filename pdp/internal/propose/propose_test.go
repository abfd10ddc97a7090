package propose

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
)

func TestFor(t *testing.T) {
	expand := strings.NewReplacer("TEXTS", `{"type":"array","items":{"type":"string"}}`, "TEXT", `{"type":"string"}`,
		"REPO", `{"type":"string","description":"Path to the Git repository."}`).Replace
	for _, test := range []struct{ name, properties, annotations, want, doubt string }{
		{"loadDocument", `"filePath":TEXT,"limit":{"type":"integer"}`, "", `{mode: auto, args: {filePath: read}}`, ""},
		{"list_folder", `"dir":{"anyOf":[TEXT,{"type":"null"}]}`, "", `{mode: auto, args: {"dir?": list}}`, ""},
		{"grep_logs", `"paths":TEXTS,"pattern":TEXT`, "", `{mode: auto, args: {"paths[]": search}}`, ""},
		{"save_note", `"body":TEXT,"path":TEXT`, "", `{mode: ask, args: {path: write, body: content}}`, ""},
		{"copy_file", `"src":TEXT,"dst":TEXT`, "", `{mode: ask, args: {src: read, dst: write}}`, ""},
		{"rename", `"old_path":TEXT,"new_path":TEXT`, "", `{mode: ask, args: {old_path: delete, new_path: write}}`, ""},
		{"patch_all", `"files":{"type":"array","items":{"type":"object","required":["path"],"properties":{"path":TEXT}}}`, "", `{mode: ask, args: {"files[].path": edit}}`, ""},
		{"get_page", `"link":{"type":"string","format":"uri"},"method":TEXT`, "", `{mode: auto, args: {link: url, method: method}}`, ""},
		{"get_chart", `"output_path":TEXT`, "", `{mode: ask, args: {output_path: write}}`, ""},
		{"read_query", `"query":{"type":"string","description":"SELECT SQL query"}`, "", `{mode: auto, args: {query: sql}}`, ""},
		{"search_mail", `"query":TEXT,"to":TEXT`, "", `{mode: auto}`, ""},
		{"send_mail", `"from":TEXT,"to":TEXT`, "", `{mode: ask}`, ""},
		{"exec", `"cmd":TEXT,"working_directory":TEXT`, "", `{mode: ask, args: {cmd: shell, working_directory: cwd}}`, ""},
		{"get_secret", `"name":TEXT`, "", `{mode: ask}`, ""},

		{"get_request", `"filePath":{"type":"string","description":"The path to a .har file to save the body to."}`, "", `{mode: ask, args: {filePath: write}}`, ""},
		{"install_chart", `"repo":TEXT,"inputFile":TEXT`, "", `{mode: ask, args: {inputFile: read}}`, ""},

		// A word may be an act, or what is read.
		{"get_commit", "", "", `{mode: auto}`, ""},
		{"list_merge_requests", "", "", `{mode: auto}`, ""},
		{"API-retrieve-a-page", "", "", `{mode: auto}`, ""},
		{"list_push", "", "", `{mode: ask}`, ""},
		{"get_and_merge", "", "", `{mode: ask}`, ""},
		{"change_status", "", "", `{mode: ask}`, ""},
		{"kubectl_logs", "", "", `{mode: auto}`, ""},
		{"audit_log", "", "", `{mode: ask}`, "does not say what it does"},
		{"audit_log", "", `"readOnlyHint":true`, `{mode: auto}`, ""},
		{"rotate_logs", "", `"readOnlyHint":true`, `{mode: ask}`, ""},

		// A repository is where other paths start. It is read only by a tool that shows its files.
		{"git_status", `"repo_path":TEXT`, "", `{mode: auto, args: {repo_path: cwd}}`, ""},
		{"git_log", `"path":REPO,"filePath":{"type":["string","null"]}`, "", `{mode: auto, args: {path: cwd}}`, ""},
		{"git_blame", `"repo":REPO,"path":TEXT`, "", `{mode: auto, args: {repo: cwd, path: read}}`, ""},
		{"git_diff", `"path":REPO,"paths":TEXTS`, "", `{mode: auto, args: {path: read, "paths[]": read}}`, ""},
		{"git_diff_staged", `"repo_path":TEXT`, "", `{mode: auto, args: {repo_path: read}}`, ""},
		{"git_reset", `"repo_path":TEXT`, "", `{mode: ask, args: {repo_path: write}}`, ""},

		// An annotation does not outweigh a name, or stand in for one.
		{"wipe_cache", "", `"readOnlyHint":true`, `{mode: ask}`, ""},
		{"get_and_delete", "", `"readOnlyHint":true`, `{mode: ask}`, ""},
		{"frobnicate", "", `"readOnlyHint":true`, `{mode: ask}`, "does not say what it does"},
		{"get_report", "", `"destructiveHint":true`, `{mode: ask}`, ""},

		{"convert", `"file":TEXT`, "", `{mode: ask, args: {file: write}}`, `"file" is a path whose use is not known`},
		{"get_blob", `"repo":TEXT,"path":TEXT`, "", `{mode: ask}`, "not on this disk"},
		{"get_value", `"script":TEXT`, "", `{mode: ask}`, "may be code"},
		{"read_any", `"path":{"type":["string","array"]}`, "", `{mode: ask}`, "would take the role read"},
		{"read_odd", `"a.path":TEXT`, "", `{mode: ask}`, "would take the role read"},
		{"get_job", `"job":{"$ref":"#/$defs/job"}`, "", `{mode: ask}`, "refers elsewhere"},

		// A profile counts only as far as it fits.
		{"move_file", `"source":TEXT,"destination":TEXT`, "", `{mode: ask, args: {source: delete, destination: write}}`, ""},
		{"read_file", `"path":TEXT,"save_path":TEXT`, "", `{mode: auto, args: {path: read, save_path: write}}`, `the profile lacks "save_path"`},
		{"delete_file", `"repo":TEXT,"path":TEXT`, "", `{mode: ask, args: {}}`, "not on this disk"},
		{"query", `"query":TEXT`, "", `{mode: ask, args: {}}`, "unknown language"},
	} {
		properties, err := value.ParseJSON("{" + expand(test.properties) + "}")
		annotations, errAnnotations := value.ParseJSON("{" + test.annotations + "}")
		if err != nil || errAnnotations != nil {
			t.Fatal(test.name, err, errAnnotations)
		}
		schema := value.Object("properties", properties).With(value.String("required"), value.Array(properties.Keys()...))
		e := For(toollist.Tool{Name: test.name, Schema: schema, Annotations: annotations})
		lines, doubts := e.Lines(), strings.Join(e.Doubts, "\n")
		if !strings.HasPrefix(lines[len(lines)-1], test.name+": "+test.want+" #") || !strings.Contains(doubts, test.doubt) || (doubts == "") != (test.doubt == "") {
			t.Errorf("got %q, want %s with the doubt %q", lines, test.want, test.doubt)
		}
	}
}
