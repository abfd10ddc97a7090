package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// Run runs a command in this process's place, but for its output, and returns its status as a shell would.
func Run(command []string, output io.Writer) (status int, err error) {
	child := exec.Command(command[0], command[1:]...)
	child.Stdin = os.Stdin
	child.Stdout = output
	child.Stderr = output
	child.WaitDelay = 200 * time.Millisecond // for what it leaves running
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			if s != os.Interrupt { // which a terminal sends to both
				_ = child.Process.Signal(s) // it may have ended
			}
		}
	}()
	err = child.Wait()
	if child.ProcessState == nil {
		return 0, errors.Join(errors.New("the command was lost"), err)
	}
	if ended, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		return 128 + int(ended.Signal()), nil
	}
	return child.ProcessState.ExitCode(), nil
}
