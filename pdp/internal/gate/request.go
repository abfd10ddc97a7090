package gate

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func checkToolRequest(r *pb.DecideRequest) error {
	if stage := r.GetStage(); stage != "" && stage != "tool" {
		return fmt.Errorf("the stage must be tool, input or output, not %.40q", stage)
	}
	if kind := r.GetKind(); !slices.Contains([]string{"", pb.KindTool, pb.KindEnable, pb.KindResource, pb.KindPrompt}, kind) {
		return fmt.Errorf("the kind must be tool, enable, resource or prompt, not %.40q", kind)
	}
	if effect := r.GetOnRewrite(); effect != "" && effect != pb.EffectAsk && effect != pb.EffectDeny {
		return fmt.Errorf("on_rewrite must be ask or deny, not %.40q", effect)
	}
	if dirs := r.GetHostDirs(); len(dirs) > maxHostDirs || slices.ContainsFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }) {
		return fmt.Errorf("host_dirs must be at most %d absolute paths", maxHostDirs)
	}
	return nil
}

const maxHostDirs = 32

func readArgs(arena *value.Arena, r *pb.DecideRequest) (args value.Value, err error) {
	switch text := r.GetArgsJson(); {
	case r.GetArgs() != nil && text != "":
		return args, errors.New("args and args_json are both set")
	case len(text) > pb.MaxMessageSize:
		return args, fmt.Errorf("the arguments are larger than %d MiB", pb.MaxMessageSize>>20)
	case text == "":
		args, err = value.FromStruct(r.GetArgs())
	default:
		args, err = arena.ParseJSON(text)
	}
	switch {
	case err != nil:
		return args, fmt.Errorf("the arguments cannot be read: %w", err)
	case args.Kind() == value.KindNull:
		return value.New(value.KindObject), nil
	case args.Kind() != value.KindObject:
		return args, errors.New("the arguments must be an object")
	}
	return args, nil
}

// readContent returns the text of a request, or its result as JSON.
func readContent(r *pb.DecideRequest) (string, error) {
	content := r.GetText() + r.GetResultJson()
	switch hasResult := r.GetResult() != nil || r.GetResultJson() != ""; {
	case !slices.Contains([]string{"", pb.KindTool, pb.KindResource, pb.KindPrompt, kindMessage}, r.GetKind()):
		return "", fmt.Errorf("the kind must be tool, resource, prompt or message, or log for a text alone, not %.40q", r.GetKind())
	case r.GetStage() == "input" && (r.GetArgs() != nil || r.GetArgsJson() != ""):
		return "", errors.New("the input gate does not check args")
	case r.GetStage() == "input" && (r.Text == nil || hasResult):
		return "", errors.New("the input gate needs a text, and takes no result")
	case hasResult == (r.Text != nil):
		return "", errors.New("the output gate needs either a text or a result")
	case r.GetResult() != nil && r.GetResultJson() != "":
		return "", errors.New("result and result_json are both set")
	case len(content) > pb.MaxMessageSize:
		return "", fmt.Errorf("the text or result is larger than %d MiB", pb.MaxMessageSize>>20)
	case !utf8.ValidString(content):
		return "", errors.New("the text or result is not valid UTF-8")
	case r.GetResult() != nil:
		result, err := value.FromStruct(r.GetResult())
		if err != nil {
			return "", fmt.Errorf("the result cannot be read: %w", err)
		}
		return string(result.AppendJSON(nil)), nil
	}
	return content, nil
}

// kindMessage is for what a server sends of its own accord, such as progress.
const kindMessage = "message"

// isLog reports whether a request is for a log's text, and has nothing else that would go unchecked.
func isLog(r *pb.DecideRequest) bool {
	if r.GetKind() != pb.KindLog || r.GetStage() != "output" || r.Text == nil {
		return false
	}
	return r.GetResult() == nil && r.GetArgs() == nil && r.GetResultJson() == "" && r.GetArgsJson() == ""
}
