package hook

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/ticket"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A builtin is a tool of a host, as a policy knows it.
type builtin struct {
	// as is its name there.
	as string
	// keys gives the host's name for each argument that has another.
	keys map[string]string
	// folder names the argument in which a command runs.
	folder string
	// cleanPath, if set, reads a path as the host does.
	cleanPath func(string) string
	// isOneGlob says that a search takes a single glob. CanExclude then says whether that can be negated.
	isOneGlob  bool
	canExclude func() bool
	// split, if set, returns the uses that a call amounts to, or none to take it whole.
	split func(input rawjson.Object) ([]use, error)
}

// These stand for a name in builtin.as.
const (
	// leftToHost is for a tool that touches nothing, though its arguments may look as if it did.
	leftToHost = ""
	// asResource is for one that reads a resource of the server in its argument.
	asResource = "resource"
)

// platformShell is for the hosts that run PowerShell on Windows.
func platformShell() string {
	if runtime.GOOS == "windows" {
		return "PowerShell"
	}
	return "Bash"
}

// A use is one call as a policy sees it.
type use struct {
	pep.Call
	server string
	// restore turns rewritten arguments into the host's input. It returns nil if the call may run as it came.
	restore func(jsontext.Value) jsontext.Value
}

// newUse is for a part of a call, which cannot be rewritten. Its arguments are names and values in turn.
func newUse(tool string, args ...string) use {
	var object rawjson.Object
	for pair := range slices.Chunk(args, 2) {
		object = object.With(pair[0], rawjson.Quote(pair[1]))
	}
	return use{
		Call:    pep.Call{Tool: tool, Args: []byte(object.JSON()), OnRewrite: pb.EffectDeny},
		restore: func(jsontext.Value) jsontext.Value { return nil },
	}
}

// translate returns at least one use.
func (h Host) translate(e *event) (uses []use, err error) {
	known, isKnown := h.tools[e.tool]
	input, errInput := rawjson.ParseObject(e.input)
	whole := use{Call: pep.Call{Tool: e.tool, Args: []byte(e.input)}, server: e.server, restore: jsontext.Value.Clone}
	switch {
	case e.server != "" || e.isForeign || errInput != nil:
	case !isKnown:
		// Left to the host, a tool that reaches something would be a way around the rules for that.
		whole.HostTool = !h.knowsAllTools && !reachesOut("", e.input)
	case known.as == leftToHost:
		whole.HostTool = true
	case known.as == asResource:
		whole = newUse("", "uri", adapter.Text(input, "uri"))
		whole.Kind = pep.KindResource
		whole.server = adapter.Text(input, "server")
	default:
		whole = known.rename(e, input)
		if known.split != nil {
			uses, err = known.split(input)
		}
	}
	if uses == nil {
		uses = []use{whole}
	}
	for i := range uses {
		e.complete(&uses[i].Call, i)
	}
	return uses, err
}

func (e *event) complete(call *pep.Call, position int) {
	call.ID = e.id
	if position > 0 && e.id != "" {
		call.ID = fmt.Sprint(e.id, "/", position)
	}
	call.Session = e.session
	call.Root = cmp.Or(call.Root, e.cwd)
	call.Project = e.Project
	call.CanAskUser = e.canAskUser
	call.Sandboxed = e.sandboxed
	if e.server == "" {
		call.HostDirs = slices.DeleteFunc(slices.Clone(e.ownFolders), func(folder string) bool { return !filepath.IsAbs(folder) })
	}
	switch {
	case e.TrustRewrites || call.OnRewrite != "":
	case e.canAskUser:
		call.OnRewrite = pb.EffectAsk
	default:
		call.OnRewrite = pb.EffectDeny
	}
}

var reachingName = regexp.MustCompile(`(^|[_-])(?i:path|file|filename|dir|directory|folder|url|uri|command|cmd|script|cwd)s?$|[a-z](Path|File|Dir|Directory|Folder|U(rl|RL|ri|RI)|Command|Script)s?$`)

// reachesOut reports whether a value has a path, a URL or a command in it, at any depth.
func reachesOut(name string, v jsontext.Value) bool {
	switch v.Kind() {
	case '{':
		return slices.ContainsFunc(members(v), func(m rawjson.Member) bool { return reachesOut(m.Name, m.Value) })
	case '[':
		elements, _ := rawjson.ParseArray(v) // the whole has been read
		return slices.ContainsFunc(elements, func(element jsontext.Value) bool { return reachesOut(name, element) })
	case '"':
		text, _ := rawjson.Text(v)
		isOneWord := !strings.ContainsAny(text, " \n")
		return text != "" && reachingName.MatchString(name) || isOneWord && (filepath.IsAbs(text) || strings.HasPrefix(text, "~/") || strings.Contains(text, "://"))
	default:
		return false
	}
}

var pathKeys = []string{"file_path", "notebook_path", "path"}

func (b builtin) hostKey(key string) string { return cmp.Or(b.keys[key], key) }

// rename gives a call the arguments that its profile has.
func (b builtin) rename(e *event, input rawjson.Object) use {
	// What has a name that the host does not read must not stand in for what it does.
	args := slices.DeleteFunc(slices.Clone(input), func(m rawjson.Member) bool { return b.keys[m.Name] != "" })
	for key, own := range b.keys {
		if value := input.Get(own); value != nil {
			args = slices.DeleteFunc(args, func(m rawjson.Member) bool { return m.Name == own }).With(key, value)
		}
	}
	u := use{Call: pep.Call{Tool: b.as, Root: e.cwd}}
	for _, key := range pathKeys {
		if path := adapter.Text(args, key); path != "" && b.cleanPath != nil {
			args = args.With(key, rawjson.Quote(b.cleanPath(path)))
		}
	}
	if path := string(args.Get("path")); (b.as == "Grep" || b.as == "Glob") && (path == "" || path == "null" || path == `""`) {
		args = args.With("path", rawjson.Quote(e.cwd))
	}
	if folder := adapter.Text(input, b.folder); b.folder != "" && folder != "" {
		if b.cleanPath != nil {
			folder = b.cleanPath(folder)
		}
		u.Root = absolute(e.cwd, folder)
	}
	if glob := adapter.Text(args, "glob"); b.isOneGlob && (glob != "" || !b.canExclude()) {
		u.OnRewrite = pb.EffectDeny
		if strings.ContainsAny(glob, " \t\n") { // it would be read as several
			args = args.With("glob", rawjson.Quote("*"))
		}
	}
	u.Args = []byte(args.JSON())
	u.restore = func(rewritten jsontext.Value) jsontext.Value { return b.restore(e, input, args, members(rewritten)) }
	return u
}

func absolute(cwd, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}

// restore puts what the policy has changed into the host's input, and returns nil if that is nothing.
func (b builtin) restore(e *event, input, checked, rewritten rawjson.Object) jsontext.Value {
	isChanged := false
	for _, m := range rewritten {
		value := m.Value
		switch {
		case bytes.Equal(value, checked.Get(m.Name)) || adapter.Text(rewritten, m.Name) != "" && adapter.Text(rewritten, m.Name) == adapter.Text(checked, m.Name):
			continue
		case slices.Contains(pathKeys, m.Name) && b.isReadAlike(e.cwd, adapter.Text(input, b.hostKey(m.Name))):
			continue
		case m.Name == "glob" && b.isOneGlob:
			value = rawjson.Quote(oneGlob(adapter.Text(rewritten, m.Name)))
		}
		input = input.With(b.hostKey(m.Name), value)
		isChanged = true
	}
	if !isChanged {
		return nil
	}
	return input.JSON()
}

// isReadAlike reports whether the host will make of a relative path what the policy has.
// Those that clean paths also guess at one that is not there.
func (b builtin) isReadAlike(cwd, path string) bool {
	if strings.HasPrefix(path, "~") && b.keys != nil {
		return false
	}
	if b.cleanPath == nil || b.as == "Write" && !strings.HasPrefix(path, "@") {
		return true
	}
	_, err := os.Lstat(absolute(cwd, path))
	return err == nil
}

// oneGlob joins globs that each leave something out.
func oneGlob(globs string) string {
	words := strings.Fields(globs)
	if len(words) == 1 {
		return words[0]
	}
	for i, word := range words {
		words[i] = strings.TrimPrefix(word, "!")
	}
	return "!{" + strings.Join(words, ",") + "}"
}

func always() bool { return true }

// cutServer finds the configured server whose name, as hosts spell it in a tool's, starts
// a name and is followed by a separator. The longest counts.
func cutServer(name, separator string, servers []string) (server, tool string) {
	for _, candidate := range servers {
		prefix := ticket.Spelled(candidate) + separator
		isExact := strings.HasPrefix(name, candidate+separator)
		if strings.HasPrefix(ticket.Spelled(name), prefix) && (len(candidate) > len(server) || len(candidate) == len(server) && isExact) {
			server, tool = candidate, name[len(prefix):]
		}
	}
	return server, tool
}

// nameMCP reads a name of the form mcp__SERVER__TOOL, and leaves any other.
func (e *event) nameMCP(servers func() []string) error {
	rest, isMCP := strings.CutPrefix(e.tool, "mcp__")
	if !isMCP {
		return nil
	}
	server, tool := cutServer(rest, "__", servers())
	if server == "" {
		server, tool, _ = strings.Cut(rest, "__")
	}
	if server == "" || tool == "" {
		return fmt.Errorf("the tool's name %.80q is not of the form mcp__SERVER__TOOL", e.tool)
	}
	e.server, e.tool = server, tool
	return nil
}
