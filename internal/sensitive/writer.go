package sensitive

import (
	"bytes"
	"io"
	"sync"
)

// A Writer masks a stream of lines, such as a program's standard error.
type Writer struct {
	scanner *Scanner
	out     io.Writer

	mu sync.Mutex
	// buffer starts with so many bytes that are written already. They say what the rest is, as a key's first line does.
	buffer  []byte
	written int
}

const (
	writerContext = 4 << 10
	longestLine   = 1 << 20 // a longer one is passed on in pieces
)

// NewWriter returns a Writer. It holds back the start of a line until its end, or until Close.
func NewWriter(out io.Writer, scanner *Scanner) *Writer { return &Writer{scanner: scanner, out: out} }

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffer = append(w.buffer, p...)
	if last := bytes.LastIndexAny(p, "\r\n"); last >= 0 {
		return len(p), w.pass(len(w.buffer) - len(p) + last + 1)
	}
	if len(w.buffer) > longestLine {
		return len(p), w.pass(len(w.buffer))
	}
	return len(p), nil
}

// Close passes on a line that has not ended.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pass(len(w.buffer))
}

func (w *Writer) pass(end int) error {
	if end == w.written {
		return nil
	}
	text := string(w.buffer[:end])
	var edits []edit
	for _, e := range w.scanner.walker().plain(text, noKey) {
		e.start, e.end = max(e.start-w.written, 0), e.end-w.written
		if e.end > 0 {
			edits = append(edits, e)
		}
	}
	_, err := io.WriteString(w.out, apply(text[w.written:], edits))
	w.written = min(end, writerContext)
	w.buffer = append(w.buffer[:0], w.buffer[end-w.written:]...)
	return err
}
