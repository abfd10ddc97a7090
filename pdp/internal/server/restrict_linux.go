package server

import (
	"errors"
	"syscall"
)

// restrict sets the socket's mode before its file exists, so that there is no
// moment at which another user can connect.
func restrict(_, _ string, conn syscall.RawConn) error {
	var chmodErr error
	err := conn.Control(func(fd uintptr) { chmodErr = syscall.Fchmod(int(fd), socketMode) })
	return errors.Join(err, chmodErr)
}
