// Package policies embeds the rule library, which is part of every policy.
//
// Each folder is a family of rules. A family's deny, ask and allow sets join
// the decision without being listed anywhere else. The custom field of its
// METADATA is a JSON object, which tests hold against its Rego:
//
//   - stages: those of tool, input, output, resource and prompt at which it decides.
//   - skip_if: values that together keep all of its rules from holding, so that it
//     need not be compiled. A key is facts.X, settings.X, config.X or roles.X (an
//     argument's role), and null means absent. Without skip_if it always runs.
//   - hides_tools: if there, true. Its deny and ask rules that read nothing of a call but
//     the tool and the caller also keep that tool out of that caller's lists.
//   - rules: the IDs that it defines, each with the keys of the settings behind it,
//     the one to show first. An ID that families share stands in one of them.
package policies

import "embed"

// FS holds the library's Rego with its tests, and input.schema.json, the JSON
// Schema of what a rule sees as input.
//
//go:embed */*.rego *.schema.json
var FS embed.FS

// Main is the entry point of a built bundle, for stock OPA.
//
//go:embed main.rego
var Main string
