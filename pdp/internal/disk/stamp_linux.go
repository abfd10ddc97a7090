package disk

import "golang.org/x/sys/unix"

func showsChanges(system *unix.Statfs_t) bool {
	const zfs = 0x2fc12fc1
	switch uint32(system.Type) { //nolint:gosec // the numbers have 32 bits
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	default:
		return false
	}
}
