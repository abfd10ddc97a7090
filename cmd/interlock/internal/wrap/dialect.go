package wrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
)

// A table is a server's entry, as decoded values.
type table = map[string]any

// A dialect is a client's own way to describe a server. An entry is translated to the form
// that most clients share, changed there, and translated back.
type dialect struct {
	section string
	// shared and own return only the keys that say how a server is reached.
	shared func(entry table) (table, error)
	own    func(shared table) table
	// keys holds all that own may return.
	keys []string
}

// An editor changes a file by paths of keys.
type editor interface {
	Get(path ...string) any
	Keys(path ...string) []string
	Line(path ...string) int
	Set(path []string, value any) error
	Delete(path ...string) error
	Pack() []byte
}

func (d dialect) rewrite(file editor, o Options) (_ []byte, changes []Change, err error) {
	for _, name := range file.Keys(d.section) {
		entry, _ := file.Get(d.section, name).(table)
		if len(entry) == 1 && entry["enabled"] != nil { // it switches a server of another file
			continue
		}
		change, err := d.rewriteEntry(file, name, entry, o)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: the server %.80q: %w", file.Line(d.section, name), name, err)
		}
		changes = append(changes, change)
	}
	if changes == nil {
		return nil, nil, ErrNoServers
	}
	return file.Pack(), changes, nil
}

func (d dialect) rewriteEntry(file editor, name string, entry table, o Options) (Change, error) {
	shared, err := d.shared(entry)
	if reason, skipped := errors.AsType[leftAlone](err); skipped {
		return Change{Server: name, Note: string(reason), Found: Entry{Name: name, Remote: true}}, nil
	} else if err != nil {
		return Change{}, err
	}
	text, err := json.Marshal(shared)
	if err != nil {
		return Change{}, err
	}
	doc, err := jsonedit.Parse(text)
	if err != nil {
		return Change{}, err
	}
	change, err := server{name: name, label: name, Object: jsonedit.ObjectOf(&doc.Root)}.apply(nil, o)
	if err != nil || change.After == "" {
		return change, err
	}
	changed := d.own(jsonedit.Decode(&doc.Root).(table))
	for _, key := range d.keys {
		if err := update(file, []string{d.section, name, key}, entry[key], changed[key]); err != nil {
			return Change{}, err
		}
	}
	return change, nil
}

// update writes only what differs.
func update(file editor, path []string, old, value any) error {
	switch value := value.(type) {
	case nil:
		if old != nil && !reflect.DeepEqual(old, []any{}) {
			return file.Delete(path...)
		}
	case table:
		was, _ := old.(table)
		both := maps.Clone(value)
		maps.Copy(both, was)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			if err := update(file, append(slices.Clip(path), key), was[key], value[key]); err != nil {
				return err
			}
		}
	case []any:
		words := make([]string, len(value))
		for i, element := range value {
			word, isText := element.(string)
			if !isText {
				return fmt.Errorf("%s must hold only strings", path[len(path)-1])
			}
			words[i] = word
		}
		return file.Set(path, words)
	default:
		if value != old {
			return file.Set(path, value)
		}
	}
	return nil
}

// renamed returns the values under pairs of keys, each under the second of its pair.
func renamed(from table, pairs ...string) table {
	to := table{}
	for pair := range slices.Chunk(pairs, 2) {
		if value := from[pair[0]]; value != nil {
			to[pair[1]] = value
		}
	}
	return to
}
