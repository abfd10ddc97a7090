//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// demote gives a command and its folder to nobody, since PostgreSQL refuses to run as root.
func demote(cmd *exec.Cmd) error {
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return os.Chown(cmd.Dir, nobody, nobody)
}
