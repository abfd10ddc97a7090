//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

func device(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // narrower on some systems
}

// isOwn reports whether a file is this user's, and has no other name elsewhere.
func isOwn(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == syscall.Getuid() && (info.IsDir() || stat.Nlink == 1)
}
