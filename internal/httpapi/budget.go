package httpapi

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

// maxOpenBytes is for the bodies of all requests that are not yet answered.
const maxOpenBytes = 512 << 20

// A budget is how many more bytes the open requests may have.
type budget struct{ atomic.Int64 }

func newBudget(bytes int64) *budget {
	b := new(budget)
	b.Store(bytes)
	return b
}

// spend charges a body as it arrives, and refunds it when its answer has been sent.
func (b *budget) spend(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := &chargedBody{ReadCloser: r.Body, budget: b}
		defer func() { b.Add(body.charged) }()
		own := *r // net/http looks at the body of its own
		own.Body = body
		next(w, &own)
	}
}

type chargedBody struct {
	io.ReadCloser
	budget  *budget
	charged int64
}

func (c *chargedBody) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if c.charged += int64(n); c.budget.Add(-int64(n)) < 0 {
		return 0, fmt.Errorf("%w: too many bytes of requests are open", errUnavailable)
	}
	return n, err
}
