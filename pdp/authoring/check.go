package authoring

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/lint"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
)

// A ToolList is a server's tools.
type ToolList struct {
	// Source names it in an error.
	Source string
	// JSON is an array of tools, the result of tools/list, or the whole response.
	JSON []byte
}

func (l ToolList) parse() ([]toollist.Tool, error) {
	tools, err := toollist.Parse(l.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.Source, err)
	}
	return tools, nil
}

// A Problem is a mistake in a policy, or what is likely to be one.
type Problem struct {
	// Severity is "error" or "warning".
	Severity string `json:"severity"`
	// Code is "invalid", "fallback", "fail-open", "unknown-tool", "unknown-argument" or "no-entry".
	Code string `json:"code"`
	File string `json:"file"`
	// Line is 0 for the file as a whole.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Check returns the problems of the policy at a path. Given lists, it also holds the
// policy against their tools together, as those of the named server, or of one with
// no name. An error means that the policy or a list could not be read at all.
func Check(path, server string, lists ...ToolList) ([]Problem, error) {
	var known *lint.Server
	if len(lists) > 0 {
		known = &lint.Server{Name: server}
	}
	for _, list := range lists {
		tools, err := list.parse()
		if err != nil {
			return nil, err
		}
		known.Tools = append(known.Tools, tools...)
	}
	files, err := policy.ReadFiles(&path)
	if _, unread := errors.AsType[*fs.PathError](err); unread || path == "" {
		return nil, err
	}
	if err != nil {
		return invalid(path, err), nil
	}
	p, err := files.Load(disk.New(), nil)
	if err != nil {
		if p, errRest := files.WithoutSettings().Load(disk.New(), nil); errRest == nil { // the Rego may have errors too
			_, errRego := engine.New(p.Rules, engine.Options{Mode: engine.Reference})
			err = errors.Join(err, errRego)
		}
		return invalid(path, err), nil
	}
	found, err := lint.Policy(p, files.SettingsName(), known)
	problems := invalid(path, err)
	for _, problem := range found {
		problems = append(problems, Problem(problem))
	}
	return problems, nil
}

// invalid makes a problem of each of the reasons why a policy does not load.
func invalid(path string, err error) (problems []Problem) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			problems = append(problems, invalid(path, one)...)
		}
	} else if err != nil {
		file, line, message := lint.Place(err.Error())
		if file == "" {
			file, message = path, strings.TrimPrefix(message, path+": ")
		}
		problems = []Problem{{lint.Error, "invalid", file, line, message}}
	}
	return problems
}
