package sensitive

// A key is one of a JSON object, with what it says of its value.
type key struct {
	text   string
	naming naming
	part   part
	// label is that of a string, and numberLabel that of a number.
	label, numberLabel label
	// isClean says that it has been scanned, and has no finding itself.
	isClean bool
}

var noKey = new(key)

func (w *walker) newKey(text string) *key {
	k := &key{text: text, naming: keyNaming(text), part: partOf(text)}
	if w.detector.phones || w.detector.cards {
		k.label, k.numberLabel = labelOfKey(text), labelOf(text[max(0, len(text)-longestName):])
	}
	return k
}

// keyFor spares a list of records the same work for each.
func (w *walker) keyFor(text string) *key {
	if text == "" {
		return noKey
	}
	w.keys++
	if w.keys < 32 {
		return w.newKey(text)
	}
	if w.recentKeys == nil {
		w.recentKeys = new([256]*key)
	}
	slot := &w.recentKeys[byte(len(text))*29+text[0]*7+text[len(text)/2]*3+text[len(text)-1]]
	if *slot == nil || (*slot).text != text {
		*slot = w.newKey(text)
	}
	return *slot
}

// keyEdits returns the edits to a key itself.
func (w *walker) keyEdits(k *key) []edit {
	if k.isClean || k == noKey {
		return nil
	}
	reported := w.reported
	edits := w.plain(k.text, noKey)
	k.isClean = w.reported == reported && !w.exempt
	return edits
}
