package authoring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/remote"
	"github.com/interlock/interlock/pdp/internal/state"
)

// A history is a state that is only read.
type history struct {
	log   *audit.Log
	store *state.Store
	// options make a policy guard what the state's own have.
	options point.Options
}

func openHistory(ctx context.Context, location string) (h history, err error) {
	if location, err = state.Locate(location); err != nil {
		return h, err
	}
	if _, err := os.Stat(audit.Schema.File(location)); err != nil && !database.IsURL(location) {
		return h, fmt.Errorf("there is no audit log: %w", err)
	}
	h.options.Log = slog.New(slog.DiscardHandler)
	if h.store, err = state.OpenStill(location); err != nil {
		return h, err
	}
	if h.options.Private, err = h.store.PrivateFiles(ctx); err == nil {
		h.options.Private = append(h.options.Private, state.Private(location)...)
		h.log, err = audit.Open(location, h.options.Log)
	}
	if err != nil {
		return h, errors.Join(err, h.store.Close())
	}
	h.options.DataState = func() *state.Store { return h.store }
	return h, nil
}

func (h history) close() error { return errors.Join(h.log.Close(), h.store.Close()) }

// readPolicy takes an empty path for the embedded policy.
func readPolicy(path string) (*source.Files, error) {
	if path == "" {
		return source.Read(nil)
	}
	if source.IsURL(path) {
		return remote.Read(context.Background(), path) // it has a time limit of its own
	}
	return source.Read(&path)
}
