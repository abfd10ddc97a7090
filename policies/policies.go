// Package policies embeds the rule library, which is part of every policy.
//
// Each folder is a family of rules. A family's deny, ask and allow sets join
// the decision without being listed anywhere else.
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
