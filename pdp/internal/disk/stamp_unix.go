//go:build linux || darwin

package disk

import (
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A stamper tells whether the folders below a root have changed.
type stamper struct {
	root   int // a descriptor
	device uint64
	now    time.Time
}

// newStamper returns nil on a file system that may not show each change at once, such as one on a network.
func newStamper(root string) *stamper {
	fd, err := unix.Open(root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	s := &stamper{root: fd, now: time.Now()}
	var stat unix.Stat_t
	var system unix.Statfs_t
	if unix.Fstat(fd, &stat) != nil || unix.Fstatfs(fd, &system) != nil || !showsChanges(&system) {
		s.close()
		return nil
	}
	s.device = uint64(stat.Dev) //nolint:unconvert // narrower on some systems
	return s
}

func (s *stamper) close() { _ = unix.Close(s.root) }

// of returns text that differs after any entry of the folder is added, removed or renamed. It holds the change
// time, which no program can set. It is "" for a folder that could change again within one tick of that clock.
func (s *stamper) of(relative string) string {
	var stat unix.Stat_t
	if unix.Fstatat(s.root, "./"+relative, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || uint64(stat.Dev) != s.device { //nolint:unconvert // as above
		return ""
	}
	changed, tick := time.Unix(stat.Ctim.Unix()), 50*time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if s.now.Sub(changed) < tick {
		return ""
	}
	return strconv.FormatUint(stat.Ino, 36) + "." + strconv.FormatInt(changed.UnixNano(), 36)
}

// lockFolder waits for other processes, but not for one that seems stuck.
func lockFolder(path string) (unlock func()) {
	const patience, pause = 10 * time.Second, 20 * time.Millisecond
	f, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		if !errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			break
		}
	}
	return func() { _ = f.Close() }
}
