package facts

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/interlock/interlock/pdp/internal/naming"
)

// A keyName is what the name of an argument says.
type keyName struct {
	text        string
	kind, loose naming.Kind
	words       []string // only of a short name whose kind is naming.Path or naming.End
}

// keyNames holds recent ones, since every key of every call is asked about, and most recur.
// Each name has two places, by its hash.
var (
	keyNames [2048]atomic.Pointer[keyName]
	keySeed  = maphash.MakeSeed()
)

const maxKeptName = 64

func nameOf(key string) *keyName {
	at := maphash.String(keySeed, key) % uint64(len(keyNames))
	first := keyNames[at].Load()
	if first != nil && first.text == key {
		return first
	}
	if second := keyNames[at^1].Load(); second != nil && second.text == key {
		return second
	}
	name := &keyName{kind: naming.OfName(key), loose: naming.OfLooseName(key)}
	if len(key) > maxKeptName {
		return name
	}
	name.text = strings.Clone(key) // it may be part of a large call
	if name.kind == naming.Path || name.kind == naming.End {
		name.words = naming.Words(name.text)
	}
	if first != nil {
		keyNames[at^1].Store(first)
	}
	keyNames[at].Store(name)
	return name
}

// wordsOf returns [naming.Words], which must not be changed.
func wordsOf(key string) []string {
	if words := nameOf(key).words; words != nil {
		return words
	}
	return naming.Words(key)
}
