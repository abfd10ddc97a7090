package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/state"
)

// openState leaves a state in memory until a call needs it.
func (g *Gate) openState(options Options) (err error) {
	g.store = sync.OnceValues(func() (*state.Store, error) {
		store, err := state.Open(options.State, g.log)
		g.opened.Store(store)
		return store, err
	})
	if options.State == "" {
		return nil
	}
	masks, settings := audit.Secrets(g.env.Masks), g.policy.Audit
	if g.shared, err = g.store(); err == nil {
		g.audit, err = audit.Open(options.State, audit.Settings{MaxAge: settings.MaxAge, MaxRecords: settings.MaxRecords, Masks: masks}, g.log)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot open the state (--state or INTERLOCK_STATE can name another folder): %w", err), g.Close())
	}
	if g.notifier, err = notify.New(g.policy.Notify, options.Channels, g.Admin(nil), masks, g.log); err != nil {
		return errors.Join(err, g.Close())
	}
	return nil
}

// Admin returns the admin API of the gate's state, or nil if that is in memory.
func (g *Gate) Admin(operator func(context.Context) (string, error)) *admin.Service {
	if g.shared == nil {
		return nil
	}
	return &admin.Service{State: g.shared, Audit: g.audit, Operator: operator}
}

// Shares reports whether other processes see the gate's state.
func (g *Gate) Shares() bool { return g.shared != nil }

// Close writes what the audit log has queued, and releases the state.
func (g *Gate) Close() (err error) {
	store := g.opened.Swap(nil)
	if store == nil {
		return nil
	}
	if g.notifier != nil {
		g.notifier.Close()
	}
	if g.audit != nil {
		err = g.audit.Close()
	}
	return errors.Join(err, store.Close())
}
