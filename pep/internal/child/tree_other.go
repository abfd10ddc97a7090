//go:build unix && !linux

package child

import (
	"os"
	"syscall"
)

// attributes gives the server a process group of its own.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// descendants finds none here: only the process group is ended.
func descendants(int) []*os.Process { return nil }
