package process

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func startOf(pid int) (string, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano()), nil
}
