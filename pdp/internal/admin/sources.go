package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/reload"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/remote"
	"github.com/interlock/interlock/pdp/internal/state"
)

// A knownSource is what the state knows of a policy's source.
type knownSource struct {
	*state.SourceState
	head *source.Files
}

func errNoSource(name string) error {
	return status.Errorf(codes.NotFound, "no policy here has the source %.200q", name)
}

func (s *Service) source(ctx context.Context, name string) (knownSource, error) {
	if err := s.State.JoinRollback(ctx, name); err != nil {
		return knownSource{}, Status(err)
	}
	stored, err := s.State.SourceState(ctx, name)
	if err != nil {
		return knownSource{}, Status(err)
	}
	if stored == nil {
		return knownSource{}, errNoSource(name)
	}
	head, err := s.keptFiles(ctx, name, stored.Revision)
	return knownSource{stored, head}, Status(err)
}

// isLive reports whether a source is the one that this process enforces, and so follows.
func (s *Service) isLive(name string) bool {
	return s.live != nil && wire.UTF8(s.live.Point.Current().Files.Source()) == name
}

// wouldLoad refuses files that the processes of a source would.
func (s *Service) wouldLoad(ctx context.Context, at knownSource, files *source.Files) error {
	options, err := s.options(ctx)
	if err != nil {
		return err
	}
	tried, err := point.Open(files, options)
	if err != nil {
		return err
	}
	defer tried.Close()
	if keys := at.Loader.Keys; len(keys) > 0 && !slices.Contains(keys, files.Signer()) {
		return errors.New("it was not verified with the key that is set")
	}
	for _, channel := range tried.Current().Policy.Notify.Channels {
		if !slices.Contains(at.Loader.Channels, channel) && !usesChannel(at.head, channel) {
			return fmt.Errorf("the process that last loaded this policy is not set up for the channel %s: start it with INTERLOCK_%s_URL, and any secret, first",
				channel, strings.ToUpper(channel))
		}
	}
	if s.isLive(at.Source) { // another process may have been the last loader
		_, err = s.live.Point.Next(files)
	}
	return err
}

// usesChannel reports whether files that have loaded name a channel.
func usesChannel(files *source.Files, channel string) bool {
	p, err := policy.Load(files, disk.New(), nil)
	return err == nil && slices.Contains(p.Notify.Channels, channel)
}

// refusals remembers why the files of each source were last refused, which is slow to find out.
type refusals struct {
	mu   sync.Mutex
	last map[string]refusal // by source
}

type refusal struct {
	of    string // the files, and what they were held against
	cause error
}

// catchUp takes in a change to a source that no process has loaded, as the next one will. Between
// a hook's calls none is running, and the state would show as in force what never will be again.
// It returns why the source's files are refused, if it can tell that they are.
func (s *Service) catchUp(ctx context.Context, name string) error {
	at, err := s.source(ctx, name)
	if err != nil {
		return err
	}
	if !s.State.IsHere(at.Loader) || at.head.Signer() != "" || !at.head.CanReread() {
		return nil
	}
	files, err := at.head.Reread()
	if err != nil || files.Digest() == at.Digest {
		return err
	}
	s.refusals.mu.Lock()
	defer s.refusals.mu.Unlock()
	attempt := fmt.Sprint(files.Digest(), at.Digest, at.Loader)
	if last := s.refusals.last[name]; last.of == attempt {
		return last.cause
	}
	if files, err = reload.Whole(ctx, at.head, files); err != nil {
		return err
	}
	if err := s.wouldLoad(ctx, at, files); err != nil {
		if ctx.Err() == nil {
			s.refusals.last[name] = refusal{attempt, err}
		}
		return err
	}
	return s.State.Keep(ctx, reload.HeadOf(files, at.Private, at.Loader))
}

// held returns the digest of what a source holds now, whether or not that loads.
func (at knownSource) held(ctx context.Context) (string, error) {
	var files *source.Files
	var err error
	switch {
	case at.head.CanReread():
		files, err = at.head.Reread()
	case !source.IsURL(at.Source):
		err = errors.New("it is no file or folder on this machine")
	case strings.Contains(at.Source, "#"):
		err = errors.New("its URL has a query, which is not kept")
	default:
		const timeout = 5 * time.Second
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		files, err = remote.Read(ctx, at.Source)
	}
	if err != nil {
		return "", err
	}
	return files.Digest(), nil
}
