package recall

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// MaxRecent is how many of a session's last calls are kept.
const MaxRecent = 1000

// An Event is a decision on one of those.
type Event struct {
	Time int64
	// Call stands for its tool and arguments, and Try for its ID, or is 0.
	Call, Try uint32
	// IsNew is false for a call that has had an earlier decision.
	IsNew, IsDenied bool
}

// Recent is a session's events, oldest first.
type Recent []Event

// Counts is input.state.recent.
type Counts struct {
	Calls   int64 `json:"calls"`
	Denials int64 `json:"denials"`
	Repeats int64 `json:"repeats"`
}

const eventSize = 8 + 4 + 4 + 1

// ReadRecent returns the events in a stored value since a time, but those of an earlier try of a call.
func ReadRecent(stored string, since time.Time, call Event) (recent Recent) {
	data, _ := base64.StdEncoding.DecodeString(strings.Trim(stored, `"`)) // it comes from Stored
	for ; len(data) >= eventSize; data = data[eventSize:] {
		order := binary.BigEndian
		e := Event{int64(order.Uint64(data)), order.Uint32(data[8:]), order.Uint32(data[12:]), data[16]&1 != 0, data[16]&2 != 0}
		if isRetried := call.IsNew && call.Try != 0 && e.Try == call.Try && e.Call == call.Call; e.Time > since.UnixNano() && !isRetried {
			recent = append(recent, e)
		}
	}
	return recent
}

// Stored returns the events, and one more, as JSON.
func (recent Recent) Stored(last Event) string {
	var data []byte
	for _, e := range append(slices.Clip(recent[max(0, len(recent)+1-MaxRecent):]), last) {
		var flags byte
		if e.IsNew {
			flags |= 1
		}
		if e.IsDenied {
			flags |= 2
		}
		data = binary.BigEndian.AppendUint64(data, uint64(e.Time))
		data = binary.BigEndian.AppendUint32(data, e.Call)
		data = binary.BigEndian.AppendUint32(data, e.Try)
		data = append(data, flags)
	}
	return `"` + base64.StdEncoding.EncodeToString(data) + `"`
}

// Counts returns what came before a call.
func (recent Recent) Counts(call Event) (counts Counts) {
	for _, e := range recent {
		if e.IsNew {
			counts.Calls++
		}
		if e.IsNew && e.Call == call.Call {
			counts.Repeats++
		}
		if e.IsDenied {
			counts.Denials++
		}
	}
	if !call.IsNew && counts.Repeats > 0 { // one of them is the call itself
		counts.Calls--
		counts.Repeats--
	}
	return counts
}
