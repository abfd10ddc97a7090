// Package variables expands references to the environment, as MCP clients write them.
package variables

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
)

// Expand replaces ${NAME}, ${env:NAME} and ${NAME:-default}. A variable that is unset
// and has no default is an error, and so is a client's own, such as ${input:key}.
func Expand(text string) (string, error) {
	reference := regexp.MustCompile(`\$\{(?:env:)?(\w+(?::\w[\w-]*)?)(:-([^}]*))?\}`)
	var problems []error
	text = reference.ReplaceAllStringFunc(text, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		value, set := os.LookupEnv(parts[1])
		if !set && parts[2] == "" {
			problems = append(problems, fmt.Errorf("the variable %s is not set", parts[1]))
		}
		return cmp.Or(value, parts[3])
	})
	return text, errors.Join(problems...)
}
