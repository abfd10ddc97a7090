//go:build !linux

package server

import "syscall"

// restrict does nothing where a socket has no mode until its file exists.
func restrict(_, _ string, _ syscall.RawConn) error { return nil }
