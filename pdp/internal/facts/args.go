package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/pdp/internal/weburl"
)

// fault records the first fault of each kind.
func (g *gathering) fault(kind, format string, args ...any) {
	if !slices.ContainsFunc(g.faults, func(f value.Value) bool { return f.Field("kind").Is(kind) }) {
		g.faults = append(g.faults, faultShape.Object(value.String(kind), value.String(fmt.Sprintf(format, args...))))
	}
}

// visit follows the remaining steps of an argument's key from v, which is
// stored at a place unless it is all of the arguments.
func (g *gathering) visit(arg *policy.Arg, v value.Value, place *value.Value, steps []string) {
	switch {
	case len(steps) == 0 && v.IsString():
		g.take(arg, place)
	case len(steps) > 0 && steps[0] == policy.Each && v.Kind() == value.KindArray:
		for i := range v.Values() {
			g.visit(arg, v.Values()[i], &v.Values()[i], steps[1:])
		}
	case len(steps) > 0 && steps[0] != policy.Each && v.Kind() == value.KindObject:
		// Many clients send null for an optional argument that they leave out.
		if at := v.Find(value.String(steps[0])); at >= 0 && (!arg.Optional || v.Values()[at].Kind() != value.KindNull) {
			g.visit(arg, v.Values()[at], &v.Values()[at], steps[1:])
		} else if !arg.Optional {
			g.fault("missing", "the argument %s is missing", arg.Key)
		}
	case len(steps) == 0:
		g.fault("type", "the argument %s must be a string", arg.Key)
	case steps[0] == policy.Each:
		g.fault("type", "the argument %s needs an array before its []", arg.Key)
	default:
		g.fault("type", "the argument %s needs an object that holds %s", arg.Key, steps[0])
	}
}

func (g *gathering) take(arg *policy.Arg, v *value.Value) {
	g.noteMasks(arg, v.Str())
	if arg.Role == policy.Content {
		g.contentSize += len(v.Str())
		return
	}
	switch g.items++; {
	case g.items > MaxItems:
		g.fault("limit", "the call has more than %d paths, URLs and statements", MaxItems)
	case arg.Role == policy.Glob:
		g.addGlob(arg, v.Str())
	case arg.Role.IsPath():
		g.addPath(arg, v)
	case arg.Role == policy.URL:
		g.addURL(arg, v.Str())
	case arg.Role == policy.URI:
		g.addURI(arg, v)
	case arg.Role == policy.SQL:
		g.addSQL(arg, v)
	case arg.Role == policy.Shell:
		g.addShell(arg, v)
	case arg.Role == policy.Method:
		// Only ASCII folds: a server would not take "poſt" for POST.
		upper := func(r rune) rune {
			if 'a' <= r && r <= 'z' {
				return r - 'a' + 'A'
			}
			return r
		}
		g.methods = append(g.methods, value.String(strings.Map(upper, clip(v.Str()))))
	}
}

// clip shortens an agent's text that can be of any length, for use in a reason.
func clip(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func (g *gathering) addURL(arg *policy.Arg, raw string) {
	var fact value.Value
	switch u, err := weburl.Parse(raw); {
	case err != nil:
		fact = badURL.Object(value.String(arg.Key), value.Value{}, value.String(err.Error()))
	case u.Host == "":
		fact = badURL.Object(value.String(arg.Key), value.String(u.Scheme))
	default:
		fact = urlShape.Object(value.String(u.Key()), value.String(u.Scheme), value.String(u.Host), value.Int(int64(u.Port)), value.String(arg.Key))
		g.sensitive = g.sensitive || g.SensitiveHosts.Cover(u)
	}
	g.urls = append(g.urls, fact)
}
