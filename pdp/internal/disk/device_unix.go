//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

func device(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // narrower on some systems
}
