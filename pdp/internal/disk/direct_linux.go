package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// direct asks the kernel, in one call, whether the part of a path that exists is
// free of links, and whether that is all of it. In doubt, it is not direct.
func direct(path string) (isDirect, exists bool) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return errors.Is(err, unix.ENOENT), false
	}
	return unix.Close(fd) == nil, true
}
