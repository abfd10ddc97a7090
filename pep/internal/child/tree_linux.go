package child

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// attributes gives the server a process group of its own, and has it killed if
// this process is.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// descendants returns handles, which stay true to a process when its number is
// reused.
func descendants(pid int) []*os.Process {
	children := map[int][]int{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, file := range files {
		// The line is "pid (name) state parent …", and the name can hold anything.
		line, _ := os.ReadFile(file) // empty if the process has just ended
		if fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:]); len(fields) > 1 {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], child)
		}
	}
	var found []*os.Process
	for todo := children[pid]; len(todo) > 0; todo = todo[1:] {
		if process, err := os.FindProcess(todo[0]); err == nil {
			found = append(found, process)
		}
		todo = append(todo, children[todo[0]]...)
		delete(children, todo[0])
	}
	return found
}
