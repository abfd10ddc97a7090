package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/value"
)

// maxSetArgRounds bounds rules that set an argument because of one that others have set.
const maxSetArgRounds = 4

// incomplete holds the rules that find a call wanting. It is set_arg's job to mend that, so they are asked again afterwards.
var incomplete = []string{"args.missing", "args.schema", "tool.default"}

// evaluateWithSetArgs runs the rules again on each call that set_arg makes. What they object to on the way still counts.
func (c *toolCall) evaluateWithSetArgs(ctx context.Context) error {
	var earlier, earlierShadow ruling
	made := map[string]value.Value{}
	for range maxSetArgRounds {
		if err := c.run(ctx, c.Rules(&c.gathered), c.verdict); err != nil {
			return err
		}
		c.takeVerdict()
		if len(c.verdict.SetArgs) == 0 && earlier.effect == 0 && earlierShadow.effect == 0 {
			return nil
		}
		objections := c.ruling.without(incomplete)
		c.ruling.join(earlier)
		c.shadow.join(earlierShadow)
		if objections.effect == engine.Deny {
			return nil
		}
		args, err := c.withSetArgs(made)
		if err != nil || value.Same(args, c.args) {
			return err
		}
		if objections.effect == engine.Ask {
			earlier.join(objections)
		}
		earlierShadow = c.shadow.without(incomplete)
		c.change()
		if err := c.gather(args); err != nil {
			return err
		}
		c.gathered.Rewritten, c.gathered.Restricted = true, true
	}
	return refusal{badObligation(errors.New("set_arg keeps changing the arguments that it has set"))}
}

// withSetArgs notes what it sets in made, and does not set that again: a path has since become absolute.
func (c *toolCall) withSetArgs(made map[string]value.Value) (value.Value, error) {
	args, set := c.args, map[string]value.Value{}
	for _, o := range c.verdict.SetArgs {
		name, to := o.Field("arg").Str(), o.Field("value")
		if other, ok := set[name]; name == "" || !to.Defined() || ok && !value.Equal(other, to) {
			return args, refusal{badObligation(fmt.Errorf("set_arg needs the name of an argument and one value for it, which %.80q lacks", name))}
		}
		set[name] = to
	}
	names := slices.Sorted(maps.Keys(set))
	for _, name := range names {
		if slices.ContainsFunc(names, func(other string) bool { return isPart(other, name) }) {
			return args, refusal{badObligation(fmt.Errorf("set_arg sets both %.80q and a part of it", name))}
		}
		if other, ok := made[name]; ok && value.Equal(other, set[name]) {
			continue
		}
		maps.DeleteFunc(made, func(other string, _ value.Value) bool { return isPart(other, name) || isPart(name, other) })
		made[name] = set[name].Clone()
		var err error
		if args, err = withArg(args, strings.Split(name, "."), set[name]); err != nil {
			return args, err
		}
	}
	return value.ParseJSON(string(args.AppendJSON(nil))) // facts are gathered in place
}

func isPart(part, whole string) bool { return strings.HasPrefix(part, whole+".") }

// withArg keeps the order of the keys.
func withArg(object value.Value, path []string, to value.Value) (changed value.Value, err error) {
	if len(path) == 0 {
		return to, nil
	}
	if object.Kind() > value.KindNull && object.Kind() != value.KindObject {
		return object, fmt.Errorf("the argument with %.80q in it must be an object", path[0])
	}
	if to, err = withArg(object.Field(path[0]), path[1:], to); err != nil {
		return object, err
	}
	changed = value.New(value.KindObject)
	for i, key := range object.Keys() {
		switch {
		case key.Is(path[0]):
			changed.Put(key, to)
		case strings.EqualFold(key.Str(), path[0]): // a server may take it for the one that is set
			return object, fmt.Errorf("the argument %.100q differs from %.100q only in letter case", key.Str(), path[0])
		default:
			changed.Put(key, object.Values()[i])
		}
	}
	changed.Put(value.String(path[0]), to)
	return changed, nil
}
