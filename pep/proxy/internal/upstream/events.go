package upstream

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/interlock/interlock/internal/lines"
)

// A cursor is how to resume a stream of server-sent events.
type cursor struct {
	lastID string
	retry  time.Duration
}

// events reads server-sent events until their stream ends. It is no library's, since
// an event past the limit must not end the stream. Other takes the events that are
// not messages, and may be nil.
func (r receiver) events(stream *pacedBody, at *cursor, other func(name, data string)) {
	defer stream.passed()
	const field = "data: "
	var (
		name, id string
		data     []byte
		long     *lines.TooLongError
	)
	for in := lines.NewReader(stream, r.Limit+len(field)); ; {
		if data == nil {
			stream.passed()
		}
		line, err := in.Line()
		if past, ok := errors.AsType[*lines.TooLongError](err); ok {
			long = &lines.TooLongError{Limit: r.Limit, Head: bytes.TrimPrefix(past.Head, []byte("data:")), Tail: past.Tail}
			continue
		}
		if err != nil {
			return
		}
		key, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch string(key) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if millis, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				at.retry = min(time.Duration(millis)*time.Millisecond, longestDelay)
			}
		case "data":
			switch {
			case long != nil:
			case data == nil:
				data = value
			case len(data)+len(value) >= r.Limit:
				long = &lines.TooLongError{Limit: r.Limit, Head: data}
			default:
				data = append(append(data, '\n'), value...)
			}
		}
		if len(line) > 0 {
			continue
		}
		switch isMessage := name == "" || name == "message"; {
		case isMessage && long != nil:
			r.takeLong(long)
		case isMessage && len(data) > 0:
			r.take(data)
		case !isMessage && other != nil:
			other(name, string(data))
		}
		if id != "" {
			at.lastID = id
		}
		name, data, long = "", nil, nil
	}
}
