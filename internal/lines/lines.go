// Package lines reads one message a line, and survives a line that is too long.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/large"
)

// kept is how much of each end of a long line is kept.
const kept = 4 << 10

// A TooLongError stands for a line past the limit. Reading can go on after it.
type TooLongError struct {
	Limit int
	// Head and Tail are the line's two ends.
	Head, Tail []byte
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes", e.Limit)
}

// A Reader splits a stream into lines.
type Reader struct {
	in     *bufio.Reader
	limit  int
	number int
}

// NewReader returns a Reader of lines of up to limit bytes.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), limit: limit}
}

// Number returns the number of the line last read, counting from 1.
func (r *Reader) Number() int { return r.number }

// Next returns the next line that is not blank, without a byte order mark or the
// space around it. The caller may keep it. After the last line comes io.EOF.
func (r *Reader) Next() ([]byte, error) {
	for {
		if line, err := r.Line(); len(line) > 0 || err != nil {
			return line, err
		}
	}
}

// Line is like Next, but returns a blank line too.
func (r *Reader) Line() ([]byte, error) {
	line, err := r.read()
	large.Sweep(len(line))
	if line = bytes.TrimSpace(bom.TrimBytes(line)); len(line) > 0 {
		return line, nil
	}
	return nil, err
}

func (r *Reader) read() ([]byte, error) {
	r.number++
	var parts [][]byte
	for size := 0; ; {
		part, err := r.in.ReadSlice('\n')
		size += len(bytes.TrimRight(part, "\r\n"))
		if size > r.limit {
			return nil, r.skip(append(parts, part), err)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(parts, part), nil), err
		}
		parts = append(parts, bytes.Clone(part))
	}
}

// skip reads to the end of a long line, given its parts so far and the error
// that came with the last.
func (r *Reader) skip(parts [][]byte, err error) error {
	long := &TooLongError{Limit: r.limit, Head: bytes.Clone(parts[0][:min(kept, len(parts[0]))])}
	keep := func(part []byte) {
		long.Tail = append(long.Tail, part[max(0, len(part)-kept):]...)
		long.Tail = long.Tail[max(0, len(long.Tail)-kept):]
	}
	for _, part := range parts {
		keep(part)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = r.in.ReadSlice('\n')
		keep(part)
	}
	return long
}

// Each handles the lines that are not blank, until reading fails.
func (r *Reader) Each(handle func([]byte), handleLong func(*TooLongError)) {
	for {
		line, err := r.Next()
		switch long, isLong := errors.AsType[*TooLongError](err); {
		case isLong:
			handleLong(long)
		case err != nil:
			return
		default:
			handle(line)
		}
	}
}
