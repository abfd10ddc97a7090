package state

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/interlock/interlock/pdp/internal/cache"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Live data has a row for each name, and if that is an object, one for each of its keys.

// A DataPlace is a part of the live data that is read at once.
type DataPlace struct {
	Name string   `json:"name"`
	Part DataPart `json:"part,omitempty"`
	Key  string   `json:"key,omitempty"`
}

// A DataPart says how much of a name that is.
type DataPart int

// Only a name that is keyed has members.
const (
	Top DataPart = iota
	Member
	Members
)

// A Document is what is at a DataPlace.
type Document struct {
	// Value is undefined if there is nothing, and empty for the top of a name that is keyed.
	Value   value.Value
	IsKeyed bool
	// Size is that of its JSON.
	Size int
}

// LiveData keeps what has been read of the live data, until that may have changed.
type LiveData struct {
	known cache.Map[DataPlace, Document]
}

func newLiveData() *LiveData {
	d := new(LiveData)
	d.known.Limit = 2 * MaxDataBytes
	return d
}

// LiveData returns what one decision is to go by. While the store fails, that knows nothing.
func (s *Store) LiveData() *LiveData {
	if d := s.data.Load(); d != nil && s.Err() == nil {
		return d
	}
	return newLiveData()
}

// Read returns a document whose value is marked as data.
func (d *LiveData) Read(ctx context.Context, r Reader, place DataPlace) (Document, error) {
	const overhead = 256
	if document, ok := d.known.Load(place); ok {
		return document, nil
	}
	document, err := r.at(ctx).document(place)
	if err == nil {
		document.Value = value.AsData(document.Value)
		d.known.Store(place, document, int64(document.Size+len(place.Key)+overhead))
	}
	return document, err
}

func (c *change) document(place DataPlace) (d Document, err error) {
	var text string
	switch digest := NewKey(place.Key); place.Part {
	case Top:
		err = c.QueryRow(c.ctx, "SELECT value FROM data_names WHERE name = $1", place.Name).Scan(&text)
	case Member:
		err = c.QueryRow(c.ctx, "SELECT value FROM data WHERE name = $1 AND digest = $2", place.Name, digest[:]).Scan(&text)
	default:
		return c.members(place.Name)
	}
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return d, nil
	case err != nil:
		return d, err
	case text == "":
		return Document{Value: value.New(value.KindObject), IsKeyed: true}, nil
	}
	d.Size = len(text)
	d.Value, err = value.ParseJSON(text)
	return d, err
}

func (c *change) members(name string) (d Document, err error) {
	texts, err := c.memberTexts(name)
	d.Value = value.New(value.KindObject)
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		member, errMember := value.ParseJSON(texts[key])
		err = cmp.Or(err, errMember)
		d.Size += len(key) + len(texts[key])
		d.Value.Put(value.String(key), member)
	}
	return d, err
}

func (c *change) memberTexts(name string) (map[string]string, error) {
	texts := map[string]string{}
	_, err := database.Collect(c.ctx, c.Conn, func(row database.Row, key *string) error {
		var text string
		err := row.Scan(key, &text)
		texts[*key] = text
		return err
	}, "SELECT key, value FROM data WHERE name = $1", name)
	return texts, err
}

// Data returns what is at a path now.
func (s *Store) Data(ctx context.Context, path DataPath) (value.Value, error) {
	c := s.Reader().at(ctx)
	d, err := c.document(DataPlace{Name: path[0]})
	rest := path[1:]
	switch {
	case d.IsKeyed && len(rest) == 0:
		d, err = c.members(path[0])
	case d.IsKeyed:
		d, err = c.document(DataPlace{path[0], Member, rest[0]})
		rest = rest[1:]
	}
	for _, key := range rest {
		d.Value = d.Value.Field(key)
	}
	if err == nil && !d.Value.Defined() {
		err = path.missing()
	}
	return d.Value, err
}
