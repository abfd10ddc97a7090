package disk

import "golang.org/x/sys/unix"

func showsChanges(system *unix.Statfs_t) bool {
	return unix.ByteSliceToString(system.Fstypename[:]) == "apfs"
}
