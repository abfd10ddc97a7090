package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/address"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/pdp/internal/weburl"
)

type faultFields struct{ kind, detail value.Value }

var faultRecord = value.NewRecord[faultFields]()

// fault records the first fault of each kind.
func (g *gathering) fault(kind, format string, args ...any) {
	if !slices.ContainsFunc(g.faults, func(f value.Value) bool { return f.Field("kind").Is(kind) }) {
		g.faults = append(g.faults, faultRecord.Object(&faultFields{kind: value.String(kind), detail: value.String(fmt.Sprintf(format, args...))}))
	}
}

// visit follows the remaining steps of an argument's key from v, which is
// stored in slot unless it is all of the arguments.
func (g *gathering) visit(arg *policy.Arg, v value.Value, slot *value.Value, steps []string) {
	switch {
	case len(steps) == 0 && v.IsString():
		g.take(arg, slot)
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

// addMethod folds only ASCII: a server would not take "poſt" for POST.
func (g *gathering) addMethod(method string) {
	upper := func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}
	g.methods = append(g.methods, value.String(strings.Map(upper, clip(method))))
}

// clip shortens an agent's text that can be of any length, for use in a reason.
func clip(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

type urlFields struct{ arg, scheme, key, host, port, error value.Value }

var urlRecord = value.NewRecord[urlFields]()

func (g *gathering) addURL(arg *policy.Arg, raw string) {
	fact := urlFields{arg: value.String(arg.Key)}
	switch u, err := weburl.Parse(raw); {
	case err != nil:
		fact.error = value.String(err.Error())
	case u.Host == "":
		fact.scheme = value.String(u.Scheme)
	default:
		fact = urlFields{arg: fact.arg, key: value.String(u.Key()), scheme: value.String(u.Scheme), host: value.String(u.Host), port: value.Int(int64(u.Port))}
		g.sensitive = g.sensitive || g.SensitiveHosts.Cover(u)
		if g.Provenance {
			g.addDestination(arg, address.OfURL(raw))
		}
	}
	g.urls = append(g.urls, urlRecord.In(g.Arena, &fact))
}
