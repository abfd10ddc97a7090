package pep

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/large"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// checkRequest refuses what gRPC could not carry, so that an embedded decision
// point and a dialled one give the same answer.
func checkRequest(request *pb.DecideRequest) error {
	if len(request.GetArgsJson()) > pb.MaxMessageSize {
		return fmt.Errorf("the arguments are larger than %d MiB", pb.MaxMessageSize>>20)
	}
	if len(request.GetText())+len(request.GetResultJson()) > pb.MaxMessageSize {
		return fmt.Errorf("the text or result is larger than %d MiB", pb.MaxMessageSize>>20)
	}
	if len(request.GetArgsJson())+len(request.GetResultJson()) > pb.MaxMessageSize {
		return fmt.Errorf("the result and its call's arguments are together larger than %d MiB", pb.MaxMessageSize>>20)
	}
	for _, text := range [...]string{request.GetTool(), request.GetArgsJson(), request.GetSession(), request.GetCwd()} {
		if !utf8.ValidString(text) {
			return errors.New("the call is not valid UTF-8")
		}
	}
	return nil
}

// checkAnswer refuses an answer that cannot be carried out as it stands. Adapters
// put rewritten arguments and results straight into a message.
func checkAnswer(answer *pb.DecideResponse) error {
	switch effect := answer.GetEffect(); effect {
	case pb.EffectAllow, pb.EffectAsk, pb.EffectDeny:
	default:
		return fmt.Errorf("its answer has the effect %q", effect)
	}
	if args := answer.GetArgsJson(); answer.GetArgs() != nil || args != "" && (args[0] != '{' || !json.Valid(large.Bytes(args))) {
		return errors.New("the arguments in its answer are not the text of a JSON object")
	}
	if result := answer.GetResultJson(); answer.GetResult() != nil || result != "" && !json.Valid(large.Bytes(result)) {
		return errors.New("the result in its answer is not JSON text")
	}
	return nil
}

func checkTools(request *pb.FilterToolsRequest, answer *pb.FilterToolsResponse) error {
	sameName := func(asked *pb.Tool, got *pb.ToolVisibility) bool {
		schema := got.GetOutputSchemaJson()
		return asked.GetName() == got.GetName() && (schema == "" || json.Valid([]byte(schema)))
	}
	if !slices.EqualFunc(request.GetTools(), answer.GetTools(), sameName) {
		return errors.New("its answer is not about the tools in the question")
	}
	return nil
}
