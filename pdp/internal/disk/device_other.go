//go:build !unix

package disk

import "io/fs"

// device takes all disks for one where the system does not number them.
func device(fs.FileInfo) uint64 { return 0 }

// isOwn is true, since each user has a temporary folder of their own there.
func isOwn(fs.FileInfo) bool { return true }
