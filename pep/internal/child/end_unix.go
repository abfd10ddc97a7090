//go:build unix

package child

import (
	"os"
	"syscall"
	"time"
)

// end ends the server's process group, and those of its descendants that left it.
func end(server *os.Process, descendants []*os.Process) {
	signal := func(s syscall.Signal) (reached bool) {
		reached = syscall.Kill(-server.Pid, s) == nil
		for _, process := range append(descendants, server) {
			// The group has had the signal, and to some a second one means "at once".
			if group, err := syscall.Getpgid(process.Pid); err == nil && group != server.Pid {
				reached = process.Signal(s) == nil || reached
			}
		}
		return reached
	}
	deadline := time.Now().Add(termTime)
	for alive := signal(syscall.SIGTERM); alive; alive = signal(0) {
		if time.Now().After(deadline) {
			signal(syscall.SIGKILL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
