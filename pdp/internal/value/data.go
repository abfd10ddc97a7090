package value

// DataMark is on every collection that is part of the data document, where OPA takes "1" for 1 in a path.
const DataMark = -1

// AsData returns v with [DataMark] on each collection. It copies those that lack it.
func AsData(v Value) Value {
	if !v.IsCollection() || v.Mark() == DataMark {
		return v
	}
	marked := New(v.Kind())
	marked.SetMark(DataMark)
	for i, element := range v.Values() {
		switch v.Kind() {
		case KindArray:
			marked.Append(AsData(element))
		case KindObject:
			marked.Put(v.Keys()[i], AsData(element))
		default:
			marked.Put(element, Value{})
		}
	}
	return marked
}

// Merge joins two objects, and those that both have under one key. It fails if both have anything else there.
func Merge(a, b Value) (merged Value, ok bool) {
	if a.kind != KindObject || b.kind != KindObject {
		return merged, false
	}
	merged, vals := (*Arena)(nil).Like(a)
	copy(vals, a.Values())
	for i, key := range b.Keys() {
		if at := merged.Put(key, b.At(i)); at >= 0 {
			if merged.Values()[at], ok = Merge(a.At(at), b.At(i)); !ok {
				return Value{}, false
			}
		}
	}
	return merged, true
}
