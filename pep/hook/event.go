package hook

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/rawjson"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const preToolUse = "PreToolUse"

// An event is what Claude Code says of a call that it is about to run.
type event struct {
	Name    string         `json:"hook_event_name"`
	Session string         `json:"session_id"`
	Cwd     string         `json:"cwd"`
	ID      string         `json:"tool_use_id"`
	Tool    string         `json:"tool_name"`
	Input   jsontext.Value `json:"tool_input"`
	// Turn is only in the events of Codex, which otherwise have the same shape.
	Turn jsontext.Value `json:"turn_id"`
}

func readEvent(in io.Reader) (*event, error) {
	text, err := io.ReadAll(io.LimitReader(bom.NewReader(in), pb.MaxMessageSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > pb.MaxMessageSize {
		return nil, fmt.Errorf("it is larger than %d MiB", pb.MaxMessageSize>>20)
	}
	e := new(event)
	switch err := json.Unmarshal(text, e); {
	case err != nil:
		return nil, err
	case e.Turn != nil:
		return nil, errors.New("the event is from Codex, which this hook cannot guard: Codex runs a call that asks, and ignores changed arguments")
	case e.Name != preToolUse && e.Name != "":
		return nil, fmt.Errorf("the event is %.40q, but this hook belongs under %s", e.Name, preToolUse)
	case e.Tool == "":
		return nil, errors.New("it has no tool_name")
	}
	if server, tool := e.names(); strings.HasPrefix(e.Tool, mcpPrefix) && (server == "" || tool == "") {
		return nil, fmt.Errorf("the tool's name %.80q is not of the form mcp__SERVER__TOOL", e.Tool)
	}
	e.Cwd, err = filepath.Abs(e.Cwd)
	return e, err
}

const mcpPrefix = "mcp__"

// names returns no server for one of the host's own tools.
func (e *event) names() (server, tool string) {
	rest, isMCP := strings.CutPrefix(e.Tool, mcpPrefix)
	if !isMCP {
		return "", e.Tool
	}
	server, tool, _ = strings.Cut(rest, "__")
	return server, tool
}

// takesCommand reports whether the tool is given a command to run. That of a skill is its name.
func (e *event) takesCommand() bool {
	if e.Tool == "Skill" || e.Tool == "SlashCommand" {
		return false
	}
	input, err := rawjson.ParseObject(e.Input)
	return err == nil && (input.Get("command") != nil || input.Get("cmd") != nil)
}

// arguments spells out the folder of a search that names none.
func (e *event) arguments() []byte {
	if e.Tool != "Grep" && e.Tool != "Glob" {
		return e.Input
	}
	input, err := rawjson.ParseObject(e.Input)
	if path := string(input.Get("path")); err != nil || path != "" && path != "null" && path != `""` {
		return e.Input
	}
	return input.With("path", rawjson.Quote(e.Cwd)).JSON()
}
