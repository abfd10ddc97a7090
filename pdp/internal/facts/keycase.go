package facts

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// readKeys is the keys that the user's rules read at one level of a tool's arguments.
// Like those in an [argTree], they must come in the one spelling that is checked.
type readKeys struct {
	exact  map[string]*readKeys
	folded map[string]string // to an exact spelling
	// forTool holds the folded keys of rules that name this tool.
	forTool map[string]bool
	// lengths has a bit for the length of each folded key, modulo 64.
	lengths uint64
	any     *readKeys // for every element, or the value of every key
}

// keysRead returns nil if the rules read no argument.
func keysRead(arguments []analysis.Argument) (root *readKeys) {
	for _, argument := range arguments {
		if root == nil {
			root = new(readKeys)
		}
		at := root
		for _, step := range argument.Steps {
			at = at.step(step, argument.Tools != nil)
		}
	}
	return root
}

func (r *readKeys) step(key string, forTool bool) *readKeys {
	if key == analysis.Any {
		if r.any == nil {
			r.any = new(readKeys)
		}
		return r.any
	}
	if r.exact == nil {
		r.exact, r.folded, r.forTool = map[string]*readKeys{}, map[string]string{}, map[string]bool{}
	}
	if r.exact[key] == nil {
		r.exact[key], r.folded[fold(key)] = new(readKeys), key
	}
	r.lengths |= lengthBit(fold(key))
	r.forTool[fold(key)] = r.forTool[fold(key)] || forTool
	return r.exact[key]
}

// misspelt returns a key in v that differs only in case from one that a rule reads. Declared
// is what the tool's roles and schemas have at the same level, or nil.
func (r *readKeys) misspelt(v value.Value, declared *argTree) (key, want string) {
	if r == nil || r.exact == nil && r.any == nil {
		return "", ""
	}
	if v.Kind() == value.KindArray && r.any != nil {
		for _, element := range v.Values() {
			if key, want = r.any.misspelt(element, declared.child(policy.Each)); key != "" {
				return key, want
			}
		}
	}
	for i, k := range v.Keys() {
		name, inner := k.Str(), v.At(i)
		var own *readKeys
		if r.lengths&lengthBit(name) != 0 || !value.IsASCII(name) { // folding keeps the length of ASCII
			own = r.exact[name]
			if want, ok := r.resembles(name, own); ok && !r.isAnother(name, want, v, declared) {
				return name, want
			}
		}
		if !inner.IsCollection() {
			continue
		}
		for _, next := range [...]*readKeys{own, r.any} {
			if key, want = next.misspelt(inner, declared.child(name)); key != "" {
				return key, want
			}
		}
	}
	return "", ""
}

func lengthBit(key string) uint64 { return 1 << (len(key) % 64) }

// resembles returns the key that a rule reads in another case, unless one reads the name itself.
func (r *readKeys) resembles(name string, own *readKeys) (read string, ok bool) {
	if own == nil {
		read, ok = r.folded[fold(name)]
	}
	return read, ok
}

// isAnother reports whether a key is the tool's own, and no stand-in for the one that a rule reads.
func (r *readKeys) isAnother(name, read string, object value.Value, declared *argTree) bool {
	if declared.child(name) == nil {
		return false
	}
	hasBoth := slices.ContainsFunc(object.Keys(), func(key value.Value) bool { return key.Str() != name && strings.EqualFold(key.Str(), name) })
	return declared.child(read) != nil || !r.forTool[fold(name)] && !hasBoth
}
