package pdp_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/policies"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestBrokenTextSettings(t *testing.T) {
	enterTempDir(t)
	for line, cause := range map[string]string{
		`input: {max_len: 1}`:                                  `(did you mean "max_length"?)`,
		`input: {max_length: 4k}`:                              "whole number of characters",
		`input: {injection: true}`:                             "one of deny, ask, flag, off",
		`input: {strong_patterns: ['(?<=a)b']}`:                "no look-around",
		`input: {weak_patterns: ['a*']}`:                       "matches the empty text",
		`output: {mask: [emails]}`:                             `unknown kind (did you mean "email"?)`,
		`output: {mask: "email, phone"}`:                       "as a list",
		`output: {mask: }`:                                     "mask: [] for none",
		`output: {patterns: ['a']}`:                            "must be a mapping",
		`output: {patterns: {email: 'a'}}`:                     "built-in kind",
		`output: {patterns: {"a\"b": 'a'}}`:                    "a pattern's name",
		`output: {patterns: {a: [0-9]}}`:                       "in single quotes",
		`output: {patterns: {a: "\ba"}}`:                       "backspace",
		`output: {exempt_fields: ["a[0]"]}`:                    "not a field",
		`output: {exempt_fields: ["*.id"]}`:                    "no wildcards",
		`output: {required_keys: [structuredContent.a]}`:       "leave that out",
		`output: {allowed_fields: []}`:                         "would leave nothing",
		`tools: {a: {output: {block: [staff]}}}`:               "unknown kind",
		`trusted_callers: ["agent-*"]`:                         "no wildcards",
		`judge: {model: m}`:                                    "needs a url and a model",
		`judge: {model: m, url: "localhost:1"}`:                "must start with http",
		`judge: {model: m, url: "http://a:b@localhost"}`:       "INTERLOCK_JUDGE_KEY",
		`judge: {model: m, url: "http://localhost", key: k}`:   "INTERLOCK_JUDGE_KEY",
		`judge: {model: m, url: "http://a.test", sample: 10%}`: "a number from 0 to 1",
	} {
		create(t, "rules.yaml", "debug: false\n"+line+"\n")
		refused(t, "rules.yaml", "rules.yaml:2:", cause)
	}
}

func TestTextRulesAreTypeChecked(t *testing.T) {
	enterTempDir(t)
	for condition, cause := range map[string]string{
		`input.txt == "a"`:                      "undefined ref: input.txt",
		`input.cwd == "a"`:                      "undefined ref: input.cwd",
		`input.facts.paths[_]`:                  "undefined ref: input.facts.paths",
		`input.facts.finding[_]`:                "undefined ref: input.facts.finding",
		`input.facts.findings[_].type == "a"`:   "undefined ref",
		`input.facts.findings[_].count == "a"`:  "match error",
		`startswith(input.facts.length, "one")`: "invalid argument",
	} {
		create(t, "own.rego", "package interlock.output\n\n"+`deny contains {"rule": "r"} if `+condition)
		refused(t, "own.rego", "own.rego:3:", cause)
	}
	for _, ofResults := range []string{"input.args", "input.facts.data", "input.facts.outcome"} {
		create(t, "own.rego", "package interlock.input\n\n"+`deny contains {"rule": "r"} if `+ofResults)
		refused(t, "own.rego", "own.rego:3:", "undefined ref: "+ofResults)
	}

	files{
		"policy/tool.rego":   "package interlock\n" + `deny contains {"rule": "r"} if data.shared.about(input.args.to)`,
		"policy/output.rego": "package interlock.output\n" + `deny contains {"rule": "r"} if data.shared.about(input.text)`,
		"policy/shared.rego": "package shared\n" + `about(x) if x in {input.text, input.cwd}`,
	}.create(t)
	open(t, "policy", pdp.EngineCompiled)
	create(t, "policy/tool.rego", "package interlock\n"+`deny contains {"rule": "r"} if input.text == "a"`)
	refused(t, "policy", "tool.rego:2:", "undefined ref: input.text")
}

func TestTextInputConformsToItsSchema(t *testing.T) {
	text, err := policies.FS.ReadFile("text.schema.json")
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("text.schema.json", document))
	schema, err := compiler.Compile("text.schema.json")
	must(t, err)

	enterTempDir(t)
	const echo = "\n" + `deny contains {"rule": "0", "reason": json.marshal(input)}`
	files{
		"policy/rules.yaml": "{input: {max_length: 100}, output: {required_keys: [a]}}",
		"policy/in.rego":    "package interlock.input" + echo, "policy/out.rego": "package interlock.output" + echo,
	}.create(t)
	for _, engine := range engines {
		p := open(t, "policy", engine)
		for _, request := range []*pb.DecideRequest{
			input(attack), from("a", output("13812345678")), {Stage: "output", Kind: "prompt", Tool: "t", Server: "s", Session: "s", ResultJson: "[]"},
		} {
			echoed, err := jsonschema.UnmarshalJSON(strings.NewReader(decide(t, p, request).GetReason()))
			must(t, err)
			if err := schema.Validate(echoed); err != nil {
				t.Errorf("%v: %v", request, err)
			}
		}
	}
}
