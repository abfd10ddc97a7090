package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/value"
)

// MaxDataBytes is the most JSON in one put.
const MaxDataBytes = 32 << 20

// Why live data is not read or changed.
var (
	ErrNoData  = errors.New("there is no such data")
	ErrBadData = errors.New("the data is refused")
)

// A DataPath is a name of the live data, and then keys.
type DataPath []string

var dataName = pattern.Lazy(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// IsDataName reports whether rules can read live data under a name.
func IsDataName(name string) bool {
	return dataName().MatchString(name) && !strings.HasPrefix(name, "interlock")
}

var unescapeKey = strings.NewReplacer("%2F", "/", "%2f", "/", "%25", "%")

// ParseDataPath reads one such as users/u1.
func ParseDataPath(text string) (DataPath, error) {
	path := strings.Split(strings.TrimPrefix(text, "/"), "/")
	if !IsDataName(path[0]) || slices.Contains(path, "") || len(path) > value.MaxDepth/2 {
		return nil, fmt.Errorf("%w: %.80q is no path such as users or users/u1, which starts with a name from live_data", ErrBadData, text)
	}
	for i, step := range path {
		path[i] = unescapeKey.Replace(step)
	}
	return path, nil
}

// ParseData reads the JSON of a put.
func ParseData(text string) (value.Value, error) {
	if len(text) > MaxDataBytes {
		return value.Value{}, fmt.Errorf("%w: one put takes at most %d MiB", ErrBadData, MaxDataBytes>>20)
	}
	v, err := value.ParseJSON(text)
	if err != nil {
		return v, fmt.Errorf("%w: it must be one JSON value, with a string in double quotes: %w", ErrBadData, err)
	}
	return v, nil
}

func (path DataPath) missing() error {
	return fmt.Errorf("%w: %.80q", ErrNoData, strings.Join(path, "/"))
}

// SetData replaces what is at a path, or removes it if the value is undefined.
func (a Action) SetData(path DataPath, v value.Value) error { return a.c.setData(path, v) }

// SetData is that of an [Action], for a state that has no audit log.
func (s *Store) SetData(ctx context.Context, path DataPath, v value.Value) error {
	if err := s.write(ctx, false, func(c *change) error { return c.setData(path, v) }); err != nil {
		return err
	}
	return s.Refresh(ctx)
}

func (c *change) setData(path DataPath, v value.Value) error {
	top, err := c.document(DataPlace{Name: path[0]})
	switch {
	case err != nil:
		return err
	case !top.Value.Defined() && !v.Defined():
		return path.missing()
	case len(path) == 1:
		err = c.setDocument(path[0], v)
	case top.Value.Defined() && !top.IsKeyed:
		return fmt.Errorf("%w: %s is no object, so change it as a whole", ErrBadData, path[0])
	default:
		err = c.setMember(path, v)
	}
	return cmp.Or(err, c.announce("data"))
}

func (c *change) setName(name, text string) error {
	return c.exec("INSERT INTO data_names VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, text)
}

// setDocument writes only the keys that differ, since most stay from one put to the next.
func (c *change) setDocument(name string, v value.Value) error {
	stale, err := c.memberTexts(name)
	if err != nil {
		return err
	}
	var changed [][]any
	for i, key := range v.Keys() {
		text := string(v.Values()[i].AppendJSON(nil))
		if stale[key.Str()] != text {
			digest := NewKey(key.Str())
			changed = append(changed, []any{name, digest[:], key.Str(), text})
		}
		delete(stale, key.Str())
	}
	if err := cmp.Or(c.removeMembers(name, slices.Collect(maps.Keys(stale))), c.putMembers(changed)); err != nil {
		return err
	}
	switch v.Kind() {
	case value.KindUndefined:
		return c.exec("DELETE FROM data_names WHERE name = $1", name)
	case value.KindObject:
		return c.setName(name, "")
	default:
		return c.setName(name, string(v.AppendJSON(nil)))
	}
}

// removeMembers names one row in each statement. For a list, PostgreSQL's plan reads all of the name.
func (c *change) removeMembers(name string, keys []string) error {
	for _, key := range keys {
		digest := NewKey(key)
		if err := c.exec("DELETE FROM data WHERE name = $1 AND digest = $2", name, digest[:]); err != nil {
			return err
		}
	}
	return nil
}

// putMembers goes in the order of the index, so that each of its pages is visited once.
func (c *change) putMembers(rows [][]any) error {
	slices.SortFunc(rows, func(a, b []any) int { return bytes.Compare(a[1].([]byte), b[1].([]byte)) })
	return c.insert("data", rows, "ON CONFLICT (name, digest) DO UPDATE SET value = excluded.value")
}

func (c *change) setMember(path DataPath, v value.Value) error {
	name, key := path[0], path[1]
	member, err := c.document(DataPlace{name, Member, key})
	if err != nil {
		return err
	}
	if v, err = replaced(member.Value, path, 2, v); err != nil {
		return err
	}
	if err := c.removeMembers(name, []string{key}); err != nil || !v.Defined() {
		return err
	}
	text := string(v.AppendJSON(nil))
	if _, err := value.ParseJSON(text); err != nil {
		return fmt.Errorf("%w: %w", ErrBadData, err)
	}
	digest := NewKey(key)
	return cmp.Or(c.setName(name, ""), c.exec("INSERT INTO data VALUES ($1, $2, $3, $4)", name, digest[:], key, text))
}

// replaced returns what is at the first steps of a path, with v at its end.
func replaced(old value.Value, path DataPath, steps int, v value.Value) (value.Value, error) {
	switch {
	case !old.Defined() && !v.Defined():
		return v, path.missing()
	case steps == len(path):
		return v, nil
	case old.Defined() && old.Kind() != value.KindObject:
		return v, fmt.Errorf("%w: %.80q is no object, so change it as a whole", ErrBadData, strings.Join(path[:steps], "/"))
	}
	inner, err := replaced(old.Field(path[steps]), path, steps+1, v)
	object := value.New(value.KindObject)
	for i, key := range old.Keys() {
		if !key.Is(path[steps]) {
			object.Put(key, old.Values()[i])
		}
	}
	if inner.Defined() {
		object.Put(value.String(path[steps]), inner)
	}
	return object, err
}
