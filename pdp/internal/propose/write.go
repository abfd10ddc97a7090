package propose

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// CanName reports whether a tool's name can be a key that a person can read and trust.
func CanName(tool string) bool {
	return len(tool) <= 128 && wire.Visible(tool) == tool && strings.TrimSpace(tool) == tool
}

var globChars = regexp.MustCompile(`[*?[\\]`)

// key returns one that is for this tool alone, whatever special characters its name has.
func key(tool string) string {
	if toolglob.Is(tool) || strings.Contains(tool, "/") {
		tool = globChars.ReplaceAllString(tool, `\$0`)
	}
	if strings.Contains(tool, "/") {
		return "*/" + tool
	}
	return tool
}

var plain = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// scalar returns text as YAML. Go's escapes are a subset of YAML's.
func scalar(text string) string {
	if plain.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// Lines returns the entry as lines under tools, without their indentation.
func (e Entry) Lines() (lines []string) {
	for _, doubt := range e.Doubts {
		lines = append(lines, "# REVIEW: "+wire.Visible(doubt)+".")
	}
	var roles []string
	for _, arg := range e.Args {
		if arg.Optional {
			arg.Key += "?"
		}
		roles = append(roles, fmt.Sprintf("%s: %s", scalar(arg.Key), arg.Role))
	}
	var args string
	if _, profiled := policy.Profile(e.Tool, value.Value{}); len(roles)+len(profiled) > 0 {
		args = ", args: {" + strings.Join(roles, ", ") + "}"
	}
	return append(lines, fmt.Sprintf("%s: {mode: %s%s} # %s", scalar(key(e.Tool)), e.Mode, args, wire.Visible(e.Basis)))
}

// Calls returns arguments to test the entry with: ordinary ones, and then the same
// with a risky value for each argument in turn.
func (e Entry) Calls() []json.RawMessage {
	calls := []json.RawMessage{Arguments(e.Args, -1, "")}
	for i, arg := range e.Args {
		if text := arg.Role.Traits().Risky; text != "" {
			calls = append(calls, Arguments(e.Args, i, text))
		}
	}
	return calls
}

// Arguments returns an object with text in the argument at an index, and an ordinary
// value in each other that is required.
func Arguments(args []policy.Arg, at int, text string) json.RawMessage {
	var object any = map[string]any{}
	for i, arg := range args {
		if i == at {
			object = put(object, arg.Steps, text)
		} else if !arg.Optional {
			object = put(object, arg.Steps, arg.Role.Traits().Ordinary)
		}
	}
	encoded, _ := json.Marshal(object) // it holds nothing that can fail
	return encoded
}

func put(into any, steps []string, text string) any {
	switch {
	case len(steps) == 0:
		return text
	case steps[0] == policy.Each:
		list, _ := into.([]any)
		return []any{put(append(list, nil)[0], steps[1:], text)}
	}
	object, ok := into.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[steps[0]] = put(object[steps[0]], steps[1:], text)
	return object
}
