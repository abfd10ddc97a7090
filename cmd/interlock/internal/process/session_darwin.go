package process

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

func startOf(pid int) (string, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano()), nil
}

func nameOf(pid int) (name string, parent int) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", 0
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:]), int(info.Eproc.Ppid)
}

// startedAs also returns the variables, which follow the arguments. It cannot tell what a process's input is.
func startedAs(pid int) (args []string, hasTerminal bool) {
	line, _ := unix.SysctlRaw("kern.procargs2", pid) // nothing is then known
	return strings.Split(string(line), "\x00"), false
}
