package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A machine is a sandbox for a real coding agent. It has a home and a project of its own, no network
// but loopback, and nothing of this machine's configuration or environment.
type machine struct {
	t       *testing.T
	root    string
	sandbox []string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	hosts, err := filepath.EvalSymlinks("testdata/hosts/node_modules")
	need(t, "`npm ci --ignore-scripts` in cmd/interlock/testdata/hosts", err)
	servers, err := filepath.EvalSymlinks("testdata/node/node_modules")
	need(t, "`npm ci` in cmd/interlock/testdata/node", err)
	need(t, "bubblewrap", exec.Command("bwrap", "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "true").Run())
	node, err := exec.Command("node", "-p", "parseInt(process.versions.node) >= 22 ? process.execPath : process.exit(1)").Output()
	need(t, "Node 22", err)
	nodeFolder := filepath.Dir(filepath.Dir(strings.TrimSpace(string(node))))
	program, err := exec.LookPath("interlock")
	check(t, err)

	m := &machine{t: t, root: t.TempDir()}
	m.write(map[string]string{
		"etc/passwd": "user:x:1000:1000::/home/user:/bin/bash\n", "etc/hosts": "127.0.0.1 localhost\n",
		"home/user/.gitconfig": "[user]\nname = user\nemail = user@example.com\n", "project/README.md": "# Demo\n", "tmp/.keep": "", "opt/bin/.keep": "",
	})
	m.sandbox = strings.Fields("--unshare-user --uid 1000 --gid 1000 --unshare-net --unshare-pid --die-with-parent --clearenv --proc /proc --dev /dev " +
		"--ro-bind /usr /usr --tmpfs /usr/local --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --chdir /project")
	for _, folder := range []string{"/etc", "/home/user", "/project", "/tmp", "/opt/bin"} {
		m.sandbox = append(m.sandbox, "--bind", m.root+folder, folder)
	}
	for _, bind := range [][2]string{
		{"/etc/alternatives", "/etc/alternatives"}, {hosts, "/opt/hosts/node_modules"}, {servers, "/opt/servers/node_modules"}, {nodeFolder, "/opt/node"},
		{program, "/opt/program/interlock"}, {program, "/opt/program/withmodel"},
	} {
		from, err := filepath.Abs(bind[0])
		check(t, err)
		m.sandbox = append(m.sandbox, "--ro-bind-try", from, bind[1])
	}
	return m
}

// write takes paths from the machine's root.
func (m *machine) write(files map[string]string) {
	m.t.Helper()
	for name, text := range files {
		path := filepath.Join(m.root, name)
		check(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(m.t, os.WriteFile(path, []byte(text), 0o755))
	}
}

// read returns "" for a file that is not there.
func (m *machine) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.root, name))
	return string(text)
}

// run fails the test unless a script succeeds in the project.
func (m *machine) run(script string) string {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), 5*time.Minute)
	defer cancel()
	command := []string{
		"/usr/bin/env", "PATH=/opt/bin:/opt/program:/usr/bin:/opt/node/bin:/opt/servers/node_modules/.bin", "HOME=/home/user", "PWD=/project",
		"TERM=xterm", "LANG=C.UTF-8", "SHELL=/bin/bash", "GORACE=" + quickExit, "bash", "-ec", script,
	}
	out, err := exec.CommandContext(ctx, "bwrap", slices.Concat(m.sandbox, command)...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// play runs a host against a scripted model, and returns what that was sent and what the host printed.
func (m *machine) play(command string, script []modelStep) (seen transcript, printed string) {
	m.t.Helper()
	m.write(map[string]string{"opt/bin/script.json": jsonOf(script)})
	printed = m.run("withmodel /opt/bin/script.json /opt/bin/seen.json " + command)
	check(m.t, json.Unmarshal([]byte(m.read("opt/bin/seen.json")), &seen))
	return seen, printed
}
