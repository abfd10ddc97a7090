// Package calljson reads calls and writes decisions as lines of JSON. The names
// are the proto's, but args, result, claims and context are plain JSON with exact numbers.
package calljson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/suggest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A LineError is a line that is not a call. Reading can go on after it.
type LineError struct {
	Line  int
	Cause error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

// A Reader reads one call a line.
type Reader struct{ lines *lines.Reader }

// NewReader returns a Reader of in.
func NewReader(in io.Reader) *Reader {
	return &Reader{lines.NewReader(bom.NewReader(in), pb.MaxMessageSize)}
}

// Next returns the next call, a *LineError, or io.EOF after the last line.
func (r *Reader) Next() (*pb.DecideRequest, error) {
	line, err := r.lines.Next()
	if _, long := errors.AsType[*lines.TooLongError](err); long {
		return nil, &LineError{r.lines.Number(), err}
	}
	if err != nil {
		return nil, err
	}
	request, err := Parse(line)
	if err == nil {
		return request, nil
	}
	if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) || !bytes.HasSuffix(line, []byte("}")) || bytes.Contains(line, []byte("}\r{")) {
		err = fmt.Errorf("%w (give one whole call a line, ended by LF or CRLF, with no array, comma or comment)", err)
	}
	return nil, &LineError{r.lines.Number(), err}
}

// Parse reads one call.
func Parse(line []byte) (*pb.DecideRequest, error) {
	object, err := rawjson.ParseObject(line)
	if errors.Is(err, rawjson.ErrKind) {
		return nil, errors.New("a call must be a JSON object")
	}
	if err != nil {
		return nil, err
	}
	request := new(pb.DecideRequest)
	if err := checkFields(object, request.ProtoReflect().Descriptor()); err != nil {
		return nil, err
	}
	rest, principal := without(object, "args", "result", "context"), object.Inner("principal")
	if principal.Get("claims") != nil {
		rest = rest.With("principal", without(principal, "claims").JSON())
	}
	if err := protojson.Unmarshal(rest.JSON(), request); err != nil {
		return nil, err
	}
	err = errors.Join(exact(object, "args", &request.ArgsJson), exact(object, "result", &request.ResultJson), exactObject(object, "context", &request.ContextJson))
	if request.Principal != nil {
		err = errors.Join(err, exactObject(principal, "claims", &request.Principal.ClaimsJson))
	}
	return request, err
}

func without(object rawjson.Object, names ...string) rawjson.Object {
	return slices.DeleteFunc(slices.Clone(object), func(m rawjson.Member) bool { return slices.Contains(names, m.Name) })
}

// exactObject is exact for a member that must be an object. It takes null for none.
func exactObject(object rawjson.Object, name string, field *string) error {
	switch text := object.Get(name); {
	case text == nil || text.Kind() == 'n':
		return nil
	case text.Kind() != '{':
		return fmt.Errorf("%s must be an object", name)
	default:
		return exact(object, name, field)
	}
}

// exact moves a member's text into the field that keeps its numbers exact.
func exact(object rawjson.Object, name string, field *string) error {
	switch text := object.Get(name); {
	case text == nil:
	case *field != "":
		return fmt.Errorf("%[1]s and %[1]s_json are both set", name)
	case !text.IsValid(jsontext.AllowDuplicateNames(true)): // the PDP names a duplicate's place
		return fmt.Errorf("%s holds text that is not valid Unicode", name)
	default:
		*field = string(text)
	}
	return nil
}

// checkFields names a wrong field more plainly than protojson would.
func checkFields(object rawjson.Object, message protoreflect.MessageDescriptor) error {
	fields := message.Fields()
	for i, member := range object {
		field := fields.ByTextName(member.Name)
		switch {
		case field == nil:
			known := make([]string, fields.Len())
			for i := range known {
				known[i] = fields.Get(i).TextName()
			}
			return fmt.Errorf("unknown field %.40q (did you mean %q?)", member.Name, suggest.Nearest(member.Name, known))
		case object[:i].Get(member.Name) != nil:
			return fmt.Errorf("the field %q occurs twice", member.Name)
		case field.Message() != nil && field.Message().ParentFile() == message.ParentFile():
			if err := checkFields(object.Inner(member.Name), field.Message()); err != nil {
				return fmt.Errorf("%s: %w", member.Name, err)
			}
		case field.Kind() == protoreflect.StringKind && !field.IsList() && member.Value.Kind() != '"' && member.Value.Kind() != 'n':
			return fmt.Errorf("%s must be a string", member.Name)
		}
	}
	return nil
}

type decision struct {
	ID       string        `json:"id"`
	Effect   string        `json:"effect"`
	Rule     string        `json:"rule"`
	Rules    []string      `json:"rules"`
	Reason   string        `json:"reason"`
	Message  string        `json:"message"`
	Revision string        `json:"revision"`
	Args     rawjson.Value `json:"args,omitzero"`
	Text     *string       `json:"text,omitzero"`
	Result   rawjson.Value `json:"result,omitzero"`
	Findings []finding     `json:"findings,omitzero"`
	Risk     string        `json:"risk,omitzero"`
	Hidden   bool          `json:"hidden,omitzero"`
	Shadow   *decision     `json:"shadow,omitzero"`
	CallID   string        `json:"call_id,omitzero"`
	Approval string        `json:"approval_id,omitzero"`
	AskUser  bool          `json:"ask_user,omitzero"`
}

type finding struct {
	Kind     string `json:"kind"`
	Field    string `json:"field,omitzero"`
	Count    int32  `json:"count"`
	Strength string `json:"strength,omitzero"`
}

func fromProto(d *pb.DecideResponse) *decision {
	if d == nil {
		return nil
	}
	out := &decision{
		ID: d.GetId(), Effect: d.GetEffect(), Rule: d.GetRule(), Rules: d.GetRules(), Reason: d.GetReason(), Message: d.GetMessage(),
		Revision: d.GetRevision(), Hidden: d.GetHidden(), Shadow: fromProto(d.GetShadow()), CallID: d.GetCallId(),
		Text: d.Text, Risk: d.GetRisk(), Approval: d.GetApprovalId(), AskUser: d.GetAskUser(),
	}
	if d.GetArgsJson() != "" {
		out.Args = rawjson.Value(d.GetArgsJson())
	}
	if d.GetResultJson() != "" {
		out.Result = rawjson.Value(d.GetResultJson())
	}
	for _, f := range d.GetFindings() {
		out.Findings = append(out.Findings, finding{f.GetKind(), f.GetField(), f.GetCount(), f.GetStrength()})
	}
	return out
}

// Decision returns what marshals as a decision's JSON.
func Decision(d *pb.DecideResponse) any { return fromProto(d) }

// Write writes a decision as one line.
func Write(out io.Writer, d *pb.DecideResponse) error {
	line, err := json.Marshal(fromProto(d), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		return err
	}
	_, err = out.Write(append(line, '\n'))
	return err
}
