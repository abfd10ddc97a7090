package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/suggest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Table is calls with the decisions that they must get, in order.
type Table struct {
	Name string
	Rows []Row
}

// A Row creates a file, puts live data, or makes a call.
type Row struct {
	Line int
	File string
	// Data is a path, and Value what to put there.
	Data  state.DataPath
	Value value.Value

	Name string
	Call *pb.DecideRequest
	// Result, if set, is the JSON that the tool answers with, if the call is allowed.
	Result string
	At     time.Time // zero to leave the clock as it is
	// Want holds the effects that pass. The rest is checked only if it is set.
	Want, Rules []string
	Risk        string
	// Has and Lacks are text that is or is not in the rewritten args, text or result.
	Has, Lacks []string
}

// ReadTable reads one row a line. An error names each line that is not one.
func ReadTable(name string, in io.Reader) (Table, error) {
	t := Table{Name: name}
	var errs []error
	for reader := lines.NewReader(bom.NewReader(in), pb.MaxMessageSize); ; {
		text, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return t, errors.Join(errs...)
		}
		if err != nil {
			return t, fmt.Errorf("%s:%d: %w", name, reader.Number(), err)
		}
		row := Row{Line: reader.Number()}
		const maxErrors = 10
		if err := row.parse(text); err != nil && len(errs) < maxErrors {
			errs = append(errs, fmt.Errorf("%s:%d: %w", name, row.Line, err))
		}
		t.Rows = append(t.Rows, row)
	}
}

var rowKeys = []string{"file", "data", "value", "name", "call", "result", "at", "want", "rules", "risk", "has", "lacks"}

func (r *Row) parse(text []byte) error {
	object, err := rawjson.ParseObject(text)
	if err != nil {
		return fmt.Errorf("each line must be one whole JSON object, with no comment, comma or array around it: %w", err)
	}
	for i, member := range object {
		if object[:i].Get(member.Name) != nil {
			return fmt.Errorf("the key %.40q occurs twice", member.Name)
		}
		if err := r.set(member.Name, member.Value); err != nil {
			return err
		}
	}
	isEffect := func(word string) bool { return word == pb.EffectAllow || word == pb.EffectAsk || word == pb.EffectDeny }
	switch {
	case object.Get("file") != nil && len(object) > 1:
		return errors.New("file goes on a line of its own")
	case object.Get("file") != nil && !filepath.IsLocal(r.File):
		return fmt.Errorf("file must be a relative path with no .. that leaves the folder, not %q", r.File)
	case object.Get("file") != nil:
		return nil
	case (r.Data != nil || r.Value.Defined()) && (r.Data == nil || !r.Value.Defined() || len(object) > 2):
		return errors.New(`data and value go together on a line of their own, as in {"data": "users/u1", "value": {"plan": "pro"}}`)
	case r.Data != nil:
		return nil
	case r.Call == nil:
		return errors.New("a line needs a call, a file or data")
	case r.Result != "" && cmp.Or(r.Call.GetStage(), "tool") != "tool":
		return errors.New("result is for a call of a tool: at the output stage, it goes in the call")
	case len(r.Want) == 0 || slices.ContainsFunc(r.Want, func(word string) bool { return !isEffect(word) }):
		return errors.New("want must be allow, ask or deny, or a list of those")
	}
	return nil
}

func (r *Row) set(key string, text rawjson.Value) (err error) {
	texts := map[string]*string{"file": &r.File, "name": &r.Name, "risk": &r.Risk}
	lists := map[string]*[]string{"want": &r.Want, "rules": &r.Rules, "has": &r.Has, "lacks": &r.Lacks}
	one, isText := rawjson.Text(text)
	switch {
	case key == "call":
		if r.Call, err = calljson.Parse(text); err != nil {
			return fmt.Errorf("call: %w", err)
		}
	case key == "result" && isText:
		r.Result = string(rawjson.Object{}.With("content", rawjson.Array([]rawjson.Value{textBlock(text)})).JSON())
	case key == "result":
		r.Result = string(text)
	case key == "data":
		r.Data, err = state.ParseDataPath(one)
		return err
	case key == "value":
		r.Value, err = state.ParseData(string(text))
		return err
	case key == "at":
		if r.At, err = time.Parse(time.RFC3339, one); err != nil {
			return errors.New(`at must be a time with its zone, such as "2030-01-05T22:30:00+08:00"`)
		}
	case texts[key] != nil && isText:
		*texts[key] = one
	case texts[key] != nil:
		return fmt.Errorf("%s must be a string", key)
	case lists[key] != nil && isText:
		*lists[key] = []string{one}
	case lists[key] != nil:
		if json.Unmarshal(text, lists[key]) != nil {
			return fmt.Errorf("%s must be a string or a list of strings", key)
		}
	case key == "tool" || key == "args" || key == "stage":
		return fmt.Errorf(`%s goes in a call, as in {"call": {"tool": "echo"}, "want": "allow"}`, key)
	case strings.HasPrefix(key, "expect") || key == "effect":
		return fmt.Errorf(`unknown key %.40q (did you mean "want"?)`, key)
	default:
		return fmt.Errorf("unknown key %.40q (did you mean %q?)", key, suggest.Nearest(key, rowKeys))
	}
	return nil
}

func textBlock(quoted rawjson.Value) rawjson.Value {
	return rawjson.Object{}.With("type", rawjson.Quote("text")).With("text", quoted).JSON()
}

// mismatch says how a decision differs from what the row wants, or is empty.
func (r *Row) mismatch(d *pb.DecideResponse) string {
	got := fmt.Sprintf("got %s by %s (%s)", d.GetEffect(), strings.Join(d.GetRules(), ", "), d.GetReason())
	switch {
	case !slices.Contains(r.Want, d.GetEffect()):
		return fmt.Sprintf("want %s, %s", strings.Join(r.Want, " or "), got)
	case r.Rules != nil && !slices.Equal(slices.Sorted(slices.Values(r.Rules)), d.GetRules()):
		return fmt.Sprintf("want the rules %s, %s", strings.Join(r.Rules, ", "), got)
	case r.Risk != "" && r.Risk != d.GetRisk():
		return fmt.Sprintf("want the risk %s, got %q", r.Risk, d.GetRisk())
	}
	rewritten := d.GetArgsJson() + d.GetText() + d.GetResultJson()
	if rewritten == "" && len(r.Has)+len(r.Lacks) > 0 {
		return "want a rewrite, but nothing was rewritten"
	}
	for _, part := range r.Has {
		if !strings.Contains(rewritten, part) {
			return fmt.Sprintf("want %q in the rewrite, got %.500s", part, rewritten)
		}
	}
	for _, part := range r.Lacks {
		if strings.Contains(rewritten, part) {
			return fmt.Sprintf("want no %q in the rewrite, got %.500s", part, rewritten)
		}
	}
	return ""
}
