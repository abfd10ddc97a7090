package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// stubborn is a server that outlives its input and ignores SIGTERM. It holds a
// connection to the test, which so learns when it is gone, and can end it.
func stubborn() {
	signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	conn, err := net.Dial("tcp", os.Args[1])
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(os.Stdout, conn)
}

func TestProcessTreeEndsWithTheProxy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs setsid, and the kernel to end an orphan")
	}
	const wrapped, notification = `trap "" TERM; stubborn "$0"; true`, `{"jsonrpc":"2.0","method":"hello"}` + "\n"
	type ends struct {
		proxy         *os.Process
		stdin, stdout io.Closer
		server        net.Conn
	}
	closeInput := func(e ends) error { return e.stdin.Close() }
	for name, c := range map[string]struct {
		script string
		stop   func(ends) error
	}{
		"end of input":      {wrapped, closeInput},
		"in a new session":  {`setsid stubborn "$0"; true`, closeInput},
		"left by its shell": {`stubborn "$0" & cat >/dev/null`, closeInput},
		"SIGTERM":           {wrapped, func(e ends) error { return e.proxy.Signal(syscall.SIGTERM) }},
		"SIGINT":            {wrapped, func(e ends) error { return e.proxy.Signal(syscall.SIGINT) }},
		"SIGKILL":           {`exec stubborn "$0"`, func(e ends) error { return e.proxy.Kill() }},
		"client stops reading": {wrapped, func(e ends) error {
			e.stdout.Close()
			_, err := fmt.Fprint(e.server, notification)
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			defer listener.Close()
			cmd := exec.CommandContext(t.Context(), "interlock", "proxy", "--", "sh", "-c", c.script, listener.Addr().String())
			stdin, err := cmd.StdinPipe()
			check(t, err)
			stdout, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			server, err := listener.Accept()
			check(t, err)
			defer server.Close()
			fmt.Fprint(server, notification)
			_, err = bufio.NewReader(stdout).ReadString('\n')
			check(t, err)

			check(t, c.stop(ends{cmd.Process, stdin, stdout, server}))
			check(t, server.SetReadDeadline(time.Now().Add(5*time.Second)))
			if _, err := server.Read(make([]byte, 1)); os.IsTimeout(err) {
				t.Fatal("the server is still there after 5 seconds")
			}
			if err := cmd.Wait(); err != nil && name != "SIGKILL" {
				t.Errorf("the proxy ended with %v", err)
			}
		})
	}
}
