// Package remote follows a policy on a bundle server, and keeps its last good copy.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

const (
	// How long the server may take: as a rule, for a brief process, and at a start with a copy.
	downloadTime, briefTime, startTime = 30 * time.Second, 5 * time.Second, 2 * time.Second
	// retryTime doubles with each failure, up to the interval.
	retryTime = time.Second
	// remindTime is how often the log repeats that the server fails.
	remindTime = time.Minute
)

// Options configures a Feed.
type Options struct {
	Keys archive.Keys
	// State is the folder for the copy. Without one, none is kept.
	State    string
	Interval time.Duration
	// Brief is for a process that does not poll. It asks the server only if no other start
	// has within the interval.
	Brief bool
	Log   *slog.Logger
}

// A Feed is the [source.Remote] of one URL. It is safe for concurrent use.
type Feed struct {
	options Options
	server  *server
	copy    lastGood // "" without a state

	polling  sync.Mutex
	outage   error // of the last poll
	reported time.Time
	shown    atomic.Pointer[error] // the outage, for those who cannot wait for a poll

	mu           sync.Mutex
	latest, good fetched
	refusal      error // in place of the latest files
}

type fetched struct {
	files *source.Files
	etag  string
}

// Read returns what a server has now, for a policy that is studied and not enforced.
func Read(ctx context.Context, address string) (*source.Files, error) {
	s, err := newServer(address, true)
	if err != nil {
		return nil, err
	}
	f := &Feed{server: s}
	if err := f.fetch(ctx, downloadTime); err != nil {
		return nil, err
	}
	return f.Latest()
}

// Open asks the server once. [Feed.Start] says what came of that.
func Open(ctx context.Context, address string, options Options) (*Feed, error) {
	s, err := newServer(address, options.Keys != nil)
	if err != nil {
		return nil, err
	}
	f := &Feed{options: options, server: s}
	wait := downloadTime
	lack := errors.New("no copy is kept while the state is in memory")
	if options.Brief {
		wait = briefTime
	}
	if options.State != "" {
		f.copy = lastGoodIn(options.State, s.name)
		if lack = f.readCopy(); lack == nil {
			if options.Brief && f.copy.askedWithin(options.Interval) {
				return f, nil
			}
			wait = startTime
			f.copy.recordRequest()
		}
	}
	f.outage = f.fetch(ctx, wait)
	if f.latest.files == nil && lack != nil {
		return nil, fmt.Errorf("%w; %w", cmp.Or(f.outage, f.refusal), lack)
	}
	return f, nil
}

func (f *Feed) readCopy() error {
	packed, etag, err := f.copy.read()
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no earlier copy to start from")
	}
	var files *source.Files
	if err == nil {
		files, err = source.FromArchive(packed, f.server.name, f.options.Keys, f)
	}
	if err != nil {
		err = fmt.Errorf("the copy in %s is refused: %w", f.copy.archive(), err)
		f.options.Log.Error("the policy must come from the server", "because", err)
		return err
	}
	f.good = fetched{files, etag}
	f.latest = f.good
	return nil
}

// Start returns the files to start from, the best first: the server's and the copy's.
// There is at least one. It must come before any poll.
func (f *Feed) Start() (choices []*source.Files) {
	if f.latest.files != nil && f.latest.files != f.good.files {
		choices = append(choices, f.latest.files)
	}
	if f.good.files != nil {
		choices = append(choices, f.good.files)
	}
	return choices
}

// Latest returns what the server last sent, or why that is refused.
func (f *Feed) Latest() (*source.Files, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest.files, f.refusal
}

// Accept makes the files the copy, unless newer ones have come since.
func (f *Feed) Accept(files *source.Files) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if files == f.latest.files {
		f.keepLatest()
	}
}

func (f *Feed) keepLatest() {
	if f.good == f.latest {
		return
	}
	f.good = f.latest
	if f.copy == "" {
		return
	}
	if err := f.copy.write(f.good.files.Packed(), f.good.etag); err != nil {
		f.options.Log.Warn("no copy of the policy is kept for when its server is down", "because", err)
	}
}

// fetch fails only if the server does. A bundle that is refused shows in [Feed.Latest].
func (f *Feed) fetch(ctx context.Context, wait time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("the server did not send the bundle within %v", wait))
	defer cancel()
	next := f.latest // only a fetch changes it, and they take turns
	packed, etag, err := f.server.download(ctx, next.etag)
	switch {
	case errors.Is(err, archive.ErrTooLarge):
		next = fetched{}
	case err != nil || packed == nil:
		return err
	case next.files != nil && bytes.Equal(packed, next.files.Packed()):
		next.etag = etag
	default:
		next.etag = etag
		next.files, err = source.FromArchive(packed, f.server.name, f.options.Keys, f)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	// Under a new signature or ETag, nothing is loaded anew, and so nothing accepted.
	f.latest, f.refusal = next, err
	if err == nil && f.good.files != nil && f.good.files.Digest() == next.files.Digest() {
		f.keepLatest()
	}
	return nil
}

// Poll asks the server now. It logs a failure, and gives the first of a row to record.
func (f *Feed) Poll(ctx context.Context, record func(error)) error {
	f.polling.Lock()
	defer f.polling.Unlock()
	outage := f.fetch(ctx, downloadTime)
	if ctx.Err() == nil {
		f.outage = outage
		f.Report(record)
	}
	return outage
}

// Report does for the request of [Open] what [Feed.Poll] does for its own. It must come before any poll.
func (f *Feed) Report(record func(error)) {
	f.shown.Store(new(f.outage))
	switch known := !f.reported.IsZero(); {
	case f.outage == nil && known:
		f.reported = time.Time{}
		f.options.Log.Info("the policy's server answers again", "policy", f.server.name)
	case f.outage != nil && time.Since(f.reported) > remindTime:
		f.reported = time.Now()
		f.options.Log.Error("the policy's server fails, and the last good copy stays in force", "because", f.outage)
		if !known {
			record(f.outage)
		}
	}
}

// Outage says why the last poll failed, or is nil. It does not wait for one.
func (f *Feed) Outage() error {
	if outage := f.shown.Load(); outage != nil {
		return *outage
	}
	return nil
}

// Run polls until ctx ends.
func (f *Feed) Run(ctx context.Context, record func(error)) {
	f.polling.Lock()
	outage := f.outage
	f.polling.Unlock()
	for retry := retryTime; ; outage = f.Poll(ctx, record) {
		wait := f.options.Interval
		if outage == nil {
			retry = retryTime
		} else {
			wait, retry = min(retry, wait), min(2*retry, wait)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
