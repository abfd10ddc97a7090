package rpc

import (
	"bufio"
	"bytes"
	"io"
	"sync"
)

// A Writer writes whole messages, one at a time and each on one line.
type Writer struct {
	mu  sync.Mutex
	out *bufio.Writer
}

// NewWriter returns a Writer to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: bufio.NewWriter(out)} }

// Write puts JSON between two texts. After an error it writes no more.
func (w *Writer) Write(before string, text []byte, after string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.out.WriteString(before) // Flush returns the first error
	// In valid JSON a line break is only space, but a reader that ends a line there
	// would find a message that was never checked.
	for line := range bytes.SplitAfterSeq(text, []byte("\n")) {
		for part := range bytes.SplitAfterSeq(line, []byte("\r")) {
			kept := bytes.TrimRight(part, "\r\n")
			_, _ = w.out.Write(kept)
			if len(kept) < len(part) {
				_ = w.out.WriteByte(' ')
			}
		}
	}
	_, _ = w.out.WriteString(after)
	return w.out.Flush()
}
