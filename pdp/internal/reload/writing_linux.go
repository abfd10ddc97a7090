package reload

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// isBeingWritten asks for a read lease, which Linux refuses while anyone has the file
// open for writing. It tells only the file's owner, and root.
func isBeingWritten(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() // and with it the lease
	var system unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &system) != nil || isNetwork[uint32(system.Type)] {
		return false
	}
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}

// These also refuse a lease that their server has not delegated.
var isNetwork = map[uint32]bool{unix.NFS_SUPER_MAGIC: true, unix.CIFS_SUPER_MAGIC: true, unix.SMB2_SUPER_MAGIC: true}
