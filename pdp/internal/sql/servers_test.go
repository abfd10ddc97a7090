//go:build unix

package sql

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A server runs SQL text as one message, and returns the rows, one a line.
type server func(setup, text string) (rows string, err error)

// program skips a test that lacks one, unless INTERLOCK_TEST_ALL is set.
func program(t *testing.T, name string) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name) // where Debian hides them
	for _, candidate := range append(found, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("INTERLOCK_TEST_ALL") != "" {
		t.Fatalf("this test needs %s", name)
	}
	t.Skipf("this test needs %s", name)
	return ""
}

// A home is a folder for a server's data and socket. Servers refuse to run as root.
type home struct {
	dir  string
	user *syscall.Credential
}

func newHome(t *testing.T) home {
	t.Helper()
	dir, err := os.MkdirTemp("", "il") //nolint:usetesting // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	h := home{dir: dir}
	if os.Geteuid() == 0 {
		const nobody = 65534
		h.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(dir, nobody, nobody))
	}
	return h
}

func (h home) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = h.dir, []string{"HOME=" + h.dir, "PATH=" + os.Getenv("PATH"), "PGCLIENTENCODING=UTF8"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.user}
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, failed.Stderr)
	}
	return string(out), err
}

// start runs a server until the test ends, and gives it the tables.
func start(t *testing.T, daemon *exec.Cmd, run server, tables string) server {
	t.Helper()
	must(t, daemon.Start())
	t.Cleanup(func() {
		must(t, daemon.Process.Signal(syscall.SIGTERM))
		must(t, daemon.Wait())
	})
	_, err := run("", "SELECT 1")
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); _, err = run("", "SELECT 1") {
		time.Sleep(50 * time.Millisecond)
	}
	must(t, err)
	var rows []string
	for id := range 20 {
		rows = append(rows, fmt.Sprintf("(%d, 'item %d')", id, id%2))
	}
	_, err = run("", tables+"; CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES "+strings.Join(rows, ", "))
	must(t, err)
	return run
}

func startPostgres(t *testing.T) server {
	t.Helper()
	initdb, postgres, psql, h := program(t, "initdb"), program(t, "postgres"), program(t, "psql"), newHome(t)
	_, err := output(h.command(initdb, "--no-sync", "--locale=C", "-E", "UTF8", "-A", "trust", "-U", "test", "data"))
	must(t, err)
	daemon := h.command(postgres, "-D", "data", "-F", "-k", h.dir, "-c", "listen_addresses=")
	return start(t, daemon, func(setup, text string) (string, error) {
		return output(h.command(psql, "-XqAt", "-v", "VERBOSITY=verbose", "-h", h.dir, "-U", "test", "-d", "postgres", "-c", setup+";", "-c", text))
	}, "CREATE SEQUENCE ids")
}

func startMariaDB(t *testing.T) server {
	t.Helper()
	mariadbd, client, h := program(t, "mariadbd"), program(t, "mariadb"), newHome(t)
	socket := "--socket=" + filepath.Join(h.dir, "s")
	must(t, os.Mkdir(filepath.Join(h.dir, "shop"), 0o700)) // a folder is a database
	if h.user != nil {
		must(t, os.Chown(filepath.Join(h.dir, "shop"), int(h.user.Uid), int(h.user.Gid)))
	}
	daemon := h.command(mariadbd, "--no-defaults", "--datadir="+h.dir, socket, "--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M")
	return start(t, daemon, func(setup, text string) (string, error) {
		// The client must not split the text, or drop its comments.
		args := []string{"--no-defaults", socket, "--protocol=socket", "-NB", "--comments", "--binary-mode", "--default-character-set=utf8mb4", "--delimiter=§"}
		if setup != "" {
			args = append(args, "--init-command="+setup)
		}
		return output(h.command(client, slices.Concat(args, []string{"-e", text, "shop"})...))
	}, "CREATE SEQUENCE ids")
}
