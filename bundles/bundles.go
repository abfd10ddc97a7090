// Package bundles holds the ready policies, and embeds what a decision point
// needs of them.
package bundles

import "embed"

// FS holds the default policy, and in profiles a file for each
// well-known server, in the format of a policy's tools key.
//
//go:embed default/rules.yaml profiles
var FS embed.FS
