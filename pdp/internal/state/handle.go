package state

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// A Handle is a decision point's state. One in memory is opened only once a call needs it.
type Handle struct {
	// Shared is the state that other processes see too. It is nil if the state is in
	// memory, where nobody could answer an approval or set a switch.
	Shared *Store
	// Store returns the state of either kind.
	Store func() (*Store, error)

	opened atomic.Pointer[Store]
}

// NewHandle takes what [OpenAt] does.
func NewHandle(location string, log *slog.Logger, now func() time.Time) (h *Handle, err error) {
	h = new(Handle)
	h.Store = sync.OnceValues(func() (*Store, error) {
		store, err := OpenAt(location, log, now)
		h.opened.Store(store)
		return store, err
	})
	if location != "" {
		h.Shared, err = h.Store()
	}
	return h, err
}

// Commit is [Store.Commit].
func (h *Handle) Commit(ctx context.Context, claim Claim) (Outcome, error) {
	store, err := h.Store()
	if err != nil {
		return Outcome{}, err
	}
	return store.Commit(ctx, claim)
}

// End is [Store.End].
func (h *Handle) End(ctx context.Context, end End) error {
	if store := h.opened.Load(); store != nil {
		return store.End(ctx, end)
	}
	return nil
}

// Sweep frees what has stopped counting, if the state has been opened.
func (h *Handle) Sweep(ctx context.Context) error {
	if store := h.opened.Load(); store != nil {
		return store.Sweep(ctx)
	}
	return nil
}

// Close releases the state, if it has been opened.
func (h *Handle) Close() error {
	if store := h.opened.Swap(nil); store != nil {
		return store.Close()
	}
	return nil
}
