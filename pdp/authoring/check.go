package authoring

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/interlock/interlock/pdp/internal/lint"
	"github.com/interlock/interlock/pdp/internal/source"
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
	// Severity is "error" or "warning", or "note" from [Notes].
	Severity string `json:"severity"`
	// Code is one of those in docs/policy/testing.md, such as "invalid" or "fail-open".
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
	files, err := source.Read(&path)
	if _, unread := errors.AsType[*fs.PathError](err); unread || path == "" {
		return nil, err
	}
	found := lint.Invalid(path, err)
	if err == nil {
		found = lint.Files(files, known)
	}
	return exported(found), nil
}

// Notes returns the places where the policy at a path is stricter than its text alone shows,
// as where one entry restricts another. They are no mistakes. A policy with an error has none.
func Notes(path string) []Problem {
	files, err := source.Read(&path)
	if err != nil {
		return nil
	}
	return exported(lint.Notes(files))
}

func exported(found []lint.Problem) (problems []Problem) {
	for _, problem := range found {
		problems = append(problems, Problem(problem))
	}
	return problems
}
