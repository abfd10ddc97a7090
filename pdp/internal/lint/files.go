package lint

import (
	"errors"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
)

// Files returns all that keeps a policy from loading, or else what [Policy] finds.
func Files(files *source.Files, server *Server) []Problem {
	p, err := policy.Load(files, disk.New(), nil)
	if err != nil {
		if p, errRego := policy.Check(files.WithoutSettings()); p != nil { // the Rego may have errors too
			err = errors.Join(err, errRego)
		}
		return Invalid(files.Name(), err)
	}
	found, err := Policy(p, files.SettingsName(), server)
	return append(Invalid(files.Name(), err), found...)
}

// Invalid makes a problem of each of the reasons why the policy at a path does not load.
func Invalid(path string, err error) (problems []Problem) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			problems = append(problems, Invalid(path, one)...)
		}
	} else if err != nil {
		file, line, message := SplitLocation(err.Error())
		if file == "" {
			file, message = path, strings.TrimPrefix(message, path+": ")
		}
		problems = []Problem{{Error, "invalid", file, line, message}}
	}
	return problems
}
