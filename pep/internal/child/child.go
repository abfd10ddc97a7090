// Package child runs a server, and ends it together with all that it started.
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

const (
	// termTime is how long a server gets once it has been told to end.
	termTime = time.Second
	// quietTime ends the output of a dead server, should a process that escaped
	// its tree still hold the pipe.
	quietTime = 200 * time.Millisecond
)

// A Process is a running server. Writing goes to its standard input, and reading
// comes from its standard output.
type Process struct {
	io.WriteCloser
	cmd    *exec.Cmd
	output *os.File
	log    *os.File
	logged chan struct{} // all of it
	exited chan struct{}
	gone   chan struct{} // the whole tree
}

// Start starts a command that has no standard streams set. Log takes its standard
// error, and is closed at the end of that. The caller must call Stop.
func Start(cmd *exec.Cmd, log io.WriteCloser) (*Process, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Wait would close the pipe from StdoutPipe before it has been read to its end.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// With any other writer, Wait would not return while that is stuck.
	logged, theirLog, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	defer theirLog.Close()
	cmd.Stdout = theirs
	cmd.Stderr = theirLog
	cmd.SysProcAttr = attributes()
	p := &Process{WriteCloser: input, cmd: cmd, output: output, log: logged, exited: make(chan struct{}), gone: make(chan struct{}), logged: make(chan struct{})}
	go p.copyLog(log)
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Linux kills the child when the thread that started it ends
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Stop reports the status
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, output.Close())
	}
	return p, nil
}

func (p *Process) copyLog(log io.WriteCloser) {
	defer close(p.logged)
	defer p.log.Close()
	defer log.Close()
	if _, err := io.Copy(log, p.log); err != nil {
		_, _ = io.Copy(io.Discard, p.log) // a server must not die of a log that nobody reads
	}
}

// Read returns io.EOF when the server has no more to say.
func (p *Process) Read(b []byte) (int, error) {
	select {
	case <-p.gone:
		p.limitRead()
	default:
	}
	n, err := p.output.Read(b)
	if err != nil {
		p.output.Close()
		return n, io.EOF
	}
	return n, nil
}

func (p *Process) limitRead() {
	_ = p.output.SetReadDeadline(time.Now().Add(quietTime)) // it fails once the pipe is closed
}

// Exited is closed when the server's own process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop closes the server's input, and lets it end by itself until hurry is closed.
// A second later the process tree is gone. The status is the server's own, as a
// shell reports it, or 0 if the server had to be ended.
func (p *Process) Stop(hurry <-chan struct{}) (status int) {
	tree := descendants(p.cmd.Process.Pid) // now, while they still have a parent
	go p.Close()
	select {
	case <-p.exited:
		status = exitStatus(p.cmd.ProcessState)
	case <-hurry:
		tree = append(tree, descendants(p.cmd.Process.Pid)...)
	}
	end(p.cmd.Process, tree)
	<-p.exited
	close(p.gone)
	p.limitRead()
	_ = p.log.SetReadDeadline(time.Now().Add(quietTime)) // as in limitRead
	select {
	case <-p.logged:
	case <-time.After(termTime):
	}
	return status
}
