package child

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func attributes() *syscall.SysProcAttr { return nil }

// descendants leaves the tree for taskkill to find.
func descendants(int) []*os.Process { return nil }

func end(server *os.Process, _ []*os.Process) {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(server.Pid)).Run() != nil {
		_ = server.Kill() // it fails if the server has ended
	}
}

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
