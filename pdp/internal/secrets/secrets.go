// Package secrets reads the values in a project's forbidden files, so that they can be
// masked wherever they turn up. They stay in memory.
package secrets

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
)

const (
	// maxAge is how long a change may go unnoticed that no stamp shows.
	maxAge     = 5 * time.Second
	maxStamps  = 32
	maxSecrets = 2000
)

// A Project is safe for concurrent use. It reads nothing until it is asked.
type Project struct {
	disk      *disk.Disk
	forbidden *policy.Folders
	roots     []string

	last atomic.Pointer[check] // calls read it without the lock

	mu     sync.Mutex
	values *sensitive.Values
	stamps []stamp
	read   time.Time
}

// A check is what the files held at a time.
type check struct {
	at     time.Time
	values *sensitive.Values
}

func (c *check) isWithin(age time.Duration) bool { return c != nil && time.Since(c.at) < age }

// A stamp is what a root, a forbidden file or its folder was like. Its info is nil if it was absent.
type stamp struct {
	path string
	info fs.FileInfo
}

func stampOf(path string) stamp {
	info, _ := os.Stat(path)
	return stamp{path, info}
}

func (s stamp) isStale() bool {
	now := stampOf(s.path).info
	if s.info == nil || now == nil {
		return (s.info == nil) != (now == nil)
	}
	return !os.SameFile(s.info, now) || s.info.Size() != now.Size() || !s.info.ModTime().Equal(now.ModTime())
}

// New returns the project at or below some absolute paths. Forbidden may be nil.
func New(d *disk.Disk, forbidden *policy.Folders, roots []string) *Project {
	return &Project{disk: d, forbidden: forbidden, roots: roots}
}

// Values returns those in the files as they were at most so long ago, or nil.
func (p *Project) Values(age time.Duration) *sensitive.Values {
	if p.forbidden == nil {
		return nil
	}
	if last := p.last.Load(); last.isWithin(age) {
		return last.values
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := p.last.Load(); last.isWithin(age) {
		return last.values
	}
	now := time.Now()
	if now.Sub(p.read) > maxAge || slices.ContainsFunc(p.stamps, stamp.isStale) {
		w := p.walk()
		p.values, p.read = sensitive.NewValues(w.secrets[:min(len(w.secrets), maxSecrets)]), now
		p.stamps = w.stamps[:min(len(w.stamps), maxStamps)]
	}
	p.last.Store(&check{now, p.values})
	return p.values
}
