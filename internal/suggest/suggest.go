// Package suggest finds the name that a user probably meant.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that is the fewest edits from name.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	return slices.MinFunc(slices.Sorted(slices.Values(known)), func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}
