package pdp_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// TestCases runs the files in testdata, whose format testdata/README.md gives.
func TestCases(t *testing.T) {
	t.Parallel()
	names, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			must(t, err)
			dir := realTempDir(t)
			expand := strings.NewReplacer("$DIR", dir).Replace
			for _, file := range archive.Files {
				create(t, inside(dir, expand(file.Name)), expand(string(file.Data)))
			}
			for _, engine := range engines {
				t.Run(string(engine), func(t *testing.T) {
					var p *pdp.PDP
					for i, line := range strings.Split(expand(string(archive.Comment)), "\n") {
						switch path, isPolicy := strings.CutPrefix(line, "policy "); {
						case line == "" || line[0] == '#':
						case isPolicy:
							p = open(t, inside(dir, path), engine, pdp.WithFolders(dir, filepath.Join(dir, "home")))
						default:
							for _, problem := range parseCase(t, dir, line).run(t, p, dir) {
								t.Errorf("\n%s:%d: %s\n\t%s", name, i+1, line, problem)
							}
						}
					}
				})
			}
		})
	}
}

// inside keeps the end of a name as it is.
func inside(dir, name string) string {
	if name == embedded || filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// A decisionCase is one line of a case file.
type decisionCase struct {
	request  *pb.DecideRequest
	outcome  string
	hidden   bool
	unlisted bool
	risk     string
	reason   string // a part of it
	forward  string // the rewritten arguments, "unchanged", or empty for either
}

func parseCase(t *testing.T, dir, line string) decisionCase {
	t.Helper()
	var c decisionCase
	line, c.reason, _ = strings.Cut(line, " because ")
	line, c.forward, _ = strings.Cut(line, " => ")
	start := strings.IndexByte(line, '{')
	words := strings.Fields(line[:max(start, 0)])
	var args json.RawMessage
	if len(words) != 3 || json.NewDecoder(strings.NewReader(line[start:])).Decode(&args) != nil {
		t.Fatalf("not a case: %s", line)
	}
	c.outcome = words[0] + " " + words[1]
	c.request = &pb.DecideRequest{Tool: words[2], ArgsJson: string(args)}
	if kind, name, found := strings.Cut(words[2], ":"); found && (kind == pb.KindResource || kind == pb.KindPrompt) {
		c.request.Kind, c.request.Tool = kind, name
	}
	for option := range strings.FieldsSeq(line[start+len(args):]) {
		switch name, setting, _ := strings.Cut(option, "="); name {
		case "hidden":
			c.hidden, c.unlisted = true, true
		case "unlisted":
			c.unlisted = true
		case "sandboxed":
			c.request.Sandboxed = true
		case "cwd":
			c.request.Cwd = setting
		case "server":
			c.request.Server = setting
		case "role":
			c.request.Principal = &pb.Principal{Id: "agent", Roles: []string{setting}}
		case "scopes":
			c.request.Principal = &pb.Principal{Id: "agent", Roles: c.request.GetPrincipal().GetRoles(), Scopes: strings.Split(setting, ",")}
		case "risk":
			c.risk = setting
		case "schema":
			schema, err := os.ReadFile(inside(dir, setting))
			must(t, err)
			c.request.InputSchemaJson = string(schema)
		default:
			t.Fatalf("unknown option %s in: %s", name, line)
		}
	}
	return c
}

// run decides the call in each form that must give the same answer, and returns
// what is wrong.
func (c decisionCase) run(t *testing.T, p *pdp.PDP, dir string) []string {
	t.Helper()
	d := decide(t, p, c.request)
	problems := c.check(d, d.GetArgsJson(), dir)
	if d.GetArgs() != nil {
		problems = append(problems, "a call with args_json got args")
	}

	// A Struct cannot hold duplicate keys.
	if args := new(structpb.Struct); protojson.Unmarshal([]byte(c.request.GetArgsJson()), args) == nil {
		request := proto.CloneOf(c.request)
		request.Args, request.ArgsJson = args, ""
		before := proto.CloneOf(request)
		d := decide(t, p, request)
		var forwarded []byte
		if d.GetArgs() != nil {
			forwarded, _ = protojson.Marshal(d.GetArgs()) // if it fails, check misses them
		}
		for _, problem := range c.check(d, string(forwarded), dir) {
			problems = append(problems, "as a Struct: "+problem)
		}
		if d.GetArgsJson() != "" || !proto.Equal(before, request) {
			problems = append(problems, "a call with args got args_json, or was changed in place")
		}

		request.Args = &structpb.Struct{Fields: map[string]*structpb.Value{"confirm": structpb.NewBoolValue(true)}}
		proto.Merge(request.Args, args)
		if got := outcome(decide(t, p, request)); got != c.outcome {
			problems = append(problems, "with confirm: true, got "+got)
		}
	}

	if c.request.GetKind() != "" {
		return problems
	}
	tool := &pb.Tool{Name: c.request.GetTool(), InputSchemaJson: c.request.GetInputSchemaJson()}
	list, err := p.FilterTools(t.Context(), &pb.FilterToolsRequest{Tools: []*pb.Tool{tool}, Server: c.request.GetServer(), Principal: c.request.GetPrincipal()})
	must(t, err)
	if listed := list.GetTools()[0]; listed.GetVisible() == c.unlisted || c.unlisted && listed.GetReason() == "" {
		problems = append(problems, "FilterTools says "+listed.String())
	}
	return problems
}

func (c decisionCase) check(d *pb.DecideResponse, forwarded, dir string) (problems []string) {
	expect := func(holds bool, problem string) {
		if !holds {
			problems = append(problems, problem)
		}
	}
	expect(outcome(d) == c.outcome, "got "+outcome(d)+": "+d.GetReason())
	expect(slices.Index(d.GetRules(), d.GetRule()) == 0, "rule is not the first of rules")
	expect(c.risk == "" || d.GetRisk() == c.risk, "the risk is "+d.GetRisk())
	expect(d.GetHidden() == c.hidden, "hidden is wrong")
	expect(strings.Contains(d.GetReason(), c.reason), "the reason is "+d.GetReason())

	message := d.GetMessage()
	if d.GetEffect() == pb.EffectAllow {
		expect(message == "", "an allow has the message "+message)
	} else {
		expect(strings.Contains(message, d.GetRule()) && strings.Contains(message, d.GetId()), "no rule or ID in "+message)
		expect(!strings.Contains(message, dir) && !strings.Contains(message, "example"), "a folder or host is in "+message)
	}

	switch {
	case c.forward == "unchanged" || d.GetEffect() == pb.EffectDeny:
		expect(forwarded == "", "forwards "+forwarded)
	case c.forward != "":
		var got, want any
		same := json.Unmarshal([]byte(forwarded), &got) == nil && json.Unmarshal([]byte(c.forward), &want) == nil && gocmp.Equal(got, want)
		expect(same, "forwards "+cmp.Or(forwarded, "the arguments unchanged"))
	}
	return problems
}
