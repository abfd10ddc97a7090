package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/interlock/interlock/cmd/interlock/internal/browser"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
)

//go:embed live
var livePolicy embed.FS

// Live keeps scripted agents calling a decision point, with calls waiting for a person, for as
// long as watch runs. Watch is given the point and its temporary folder, which is then removed.
func Live(ctx context.Context, watch func(p *pdp.PDP, dir string) error) (err error) {
	dir, err := tempFolder()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	workspace, policy := filepath.Join(dir, "workspace"), filepath.Join(dir, "policy")
	files, err := fs.Sub(livePolicy, "live")
	if err := errors.Join(err, os.CopyFS(policy, files), os.Mkdir(workspace, 0o700)); err != nil {
		return err
	}
	quiet := slog.New(slog.DiscardHandler)
	p, err := pdp.Open(policy, pdp.WithState(filepath.Join(dir, "state")), pdp.WithLogger(quiet))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()

	ctx, cancel := context.WithCancel(ctx)
	var agents sync.WaitGroup
	defer agents.Wait()
	defer cancel()
	t := team{pep.New(p, pep.WithRoot(workspace), pep.WithLogger(quiet))}
	if err := t.list(ctx); err != nil {
		return err
	}
	agents.Go(func() { t.work(ctx) })
	for _, m := range held {
		agents.Go(func() { t.repeat(ctx, m) })
	}
	return watch(p, dir)
}

// Browse tries to open a link. It goes through a private file, since anyone can read a command line.
func Browse(link, dir string) {
	page := filepath.Join(dir, "console.html")
	if os.WriteFile(page, fmt.Appendf(nil, `<meta http-equiv="refresh" content="0; url=%s">`, link), 0o600) == nil {
		browser.Open(page)
	}
}
