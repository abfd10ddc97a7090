package process

import "golang.org/x/sys/unix"

// KeepPrivate hides this process's environment and memory from others of the same
// user, such as the server that it guards. They may hold tokens.
func KeepPrivate() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
