package sensitive

import "maps"

const (
	// maxFields is the most places that findings name. The rest have no field.
	maxFields    = 100
	maxFieldSize = 200
)

// report adds a finding at the walk's place.
func (w *walker) report(f Finding) {
	if f.Count == 0 {
		return
	}
	w.reported++
	field := w.appendField(w.name[:0])
	w.name = append(append(append(field, 0), f.Kind...), f.Strength...)
	name := w.name
	i, known := w.index[string(name)]
	if !known && len(w.findings) >= maxFields {
		field, name = nil, name[len(field):]
		i, known = w.index[string(name)]
	}
	if known {
		w.findings[i].Count += f.Count
		return
	}
	if w.index == nil {
		w.index = map[string]int{}
	}
	f.Field, w.index[string(name)] = string(field), len(w.findings)
	w.findings = append(w.findings, f)
}

// retract goes back to when the findings had these counts.
func (w *walker) retract(earlier []int) {
	if len(earlier) < len(w.findings) {
		maps.DeleteFunc(w.index, func(_ string, i int) bool { return i >= len(earlier) })
	}
	w.findings = w.findings[:len(earlier)]
	for i, count := range earlier {
		w.findings[i].Count = count
	}
}

func (w *walker) appendField(field []byte) []byte {
	for i, s := range w.path {
		switch {
		case i+len(field)+len(s.key) > maxFieldSize:
			return append(field, "…"...)
		case s.inArray:
			field = append(field, "[]"...)
		case len(field) > 0:
			field = append(field, '.')
		}
		field = append(field, s.key...)
	}
	return field
}
