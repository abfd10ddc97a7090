package recall

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Source reads one part of the live data.
type Source func(state.DataPlace) (state.Document, error)

// Data is what a decision knows of the live data. The zero Data knows nothing.
type Data struct {
	// Missing is a name that rules have read, under which nothing has been put.
	Missing string

	known    map[state.DataPlace]state.Document
	document value.Value // the last that rules were given
}

// Document returns the data of the policy's files, with as much of the live data as is known.
func (d *Data) Document(files value.Value) value.Value {
	document := newDataObject()
	keyed := map[string]value.Value{}
	for place, known := range d.known {
		if place.Part == state.Top && known.IsKeyed {
			keyed[place.Name] = newDataObject()
		} else if place.Part == state.Top && known.Value.Defined() {
			document.Put(value.String(place.Name), known.Value)
		}
	}
	for place, known := range d.known {
		if place.Part == state.Member && known.Value.Defined() {
			keyed[place.Name].Put(value.String(place.Key), known.Value)
		}
	}
	for name, object := range keyed {
		if whole, ok := d.known[state.DataPlace{Name: name, Part: state.Members}]; ok {
			document.Put(value.String(name), whole.Value)
		} else {
			document.Put(value.String(name), value.Partial(object))
		}
	}
	for i, key := range files.Keys() {
		document.Put(key, files.Values()[i])
	}
	d.document = value.Partial(document)
	return d.document
}

func newDataObject() value.Value {
	object := value.New(value.KindObject)
	object.SetMark(value.DataMark)
	return object
}

// Load reads what rules have asked of the last document, and reports whether they must run again.
func (d *Data) Load(live []string, read Source) (again bool, err error) {
	d.Missing = ""
	for _, place := range d.wanted(live) {
		known, ok := d.known[place]
		if !ok {
			if known, err = read(place); err != nil {
				return false, err
			}
			if d.known == nil {
				d.known = map[state.DataPlace]state.Document{}
			}
			d.known[place] = known
			again = true
		}
		if place.Part == state.Top && !known.Value.Defined() {
			d.Missing = place.Name
		}
	}
	return again, nil
}

func (d *Data) wanted(live []string) (places []state.DataPlace) {
	names, all := d.document.Asked()
	for _, name := range live {
		if !all && !slices.Contains(names, name) {
			continue
		}
		places = append(places, state.DataPlace{Name: name})
		keys, whole := d.document.Field(name).Asked()
		if whole || len(keys) > state.MaxPlaces {
			places = append(places, state.DataPlace{Name: name, Part: state.Members})
			continue
		}
		for _, key := range keys {
			places = append(places, state.DataPlace{Name: name, Part: state.Member, Key: key})
		}
	}
	return places
}

// SeenData is a part of the live data that a decision has read, for its record.
type SeenData struct {
	state.DataPlace
	// Value is JSON, or empty for nothing.
	Value   string `json:"value,omitempty"`
	IsKeyed bool   `json:"keyed,omitempty"`
}

// Seen leaves out what is too large for a record.
func (d *Data) Seen() (seen []SeenData) {
	const maxSize = 16 << 10
	for place, known := range d.known {
		if known.Size > maxSize {
			continue
		}
		one := SeenData{DataPlace: place, IsKeyed: known.IsKeyed}
		if known.Value.Defined() {
			one.Value = string(known.Value.AppendJSON(nil))
		}
		seen = append(seen, one)
	}
	return seen
}

// Document returns it as it was read.
func (s *SeenData) Document() state.Document {
	parsed, _ := value.ParseJSON(s.Value) // nothing is undefined
	return state.Document{Value: value.AsData(parsed), IsKeyed: s.IsKeyed, Size: len(s.Value)}
}
