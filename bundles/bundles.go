// Package bundles embeds the ready policies and the built-in profiles.
package bundles

import "embed"

// FS holds a folder for each ready policy, and in profiles a file for each
// well-known server, in the format of a policy's tools key.
//
//go:embed default profiles
var FS embed.FS
