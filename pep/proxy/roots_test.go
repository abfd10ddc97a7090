package proxy_test

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":{"roots":{"listChanged":true}}}}`

func roots(id, folder string) string {
	return reply(id, `{"roots":[{"uri":"https://example.com/x"},{"uri":"`+(&url.URL{Scheme: "file", Path: folder}).String()+`"},{"uri":"file:///other"}]}`)
}

// folders returns a setup with a folder on the server's command line.
func folders(t *testing.T) (s setup, argument string) {
	t.Helper()
	s.dir = t.TempDir()
	argument = filepath.Join(s.dir, "work", "argument")
	check(t, os.MkdirAll(argument, 0o700))
	t.Setenv("HOME", s.dir)
	s.arguments = []string{"-y", "", os.Args[0], "~/work/argument", s.dir}
	return s, argument
}

func (r *rig) expectRoot(folder string) {
	r.client.t.Helper()
	r.client.send(write("1", "a.txt"))
	r.server.expect(write("1", folder+"/a.txt"))
}

func TestRootIsTheGuardsAtLast(t *testing.T) {
	r := start(t, setup{})
	r.expectRoot(r.work)
}

func TestRootOptionComesFirst(t *testing.T) {
	s, _ := folders(t)
	s.options.Root = "~/work"
	r := start(t, s)
	pass(r.client, r.server, initialize)
	pass(r.server, r.client, `{"jsonrpc":"2.0","id":0,"method":"roots/list"}`)
	pass(r.client, r.server, roots("0", r.work+"/client"))
	r.expectRoot(r.work)
}

func TestRootsThatTheServerAsksFor(t *testing.T) {
	s, argument := folders(t)
	r := start(t, s)
	r.expectRoot(argument)
	pass(r.client, r.server, initialize)
	for _, folder := range []string{r.work + "/my files", r.work + "/é%"} {
		pass(r.server, r.client, `{"jsonrpc":"2.0","id":0,"method":"roots/list"}`)
		pass(r.client, r.server, roots("0", folder))
		r.expectRoot(folder)
		pass(r.client, r.server, `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	}
	pass(r.server, r.client, `{"jsonrpc":"2.0","id":0,"method":"roots/list"}`)
	pass(r.client, r.server, reply("0", `{"roots":[]}`))
	r.expectRoot(argument)
}

func TestRootsThatTheServerIgnores(t *testing.T) {
	s, argument := folders(t)
	r := start(t, s)
	pass(r.client, r.server, initialize)
	r.client.send(write("1", "a.txt"))
	var request struct{ ID json.RawMessage }
	check(t, json.Unmarshal([]byte(r.client.expectParts("roots/list")), &request))
	r.server.expect(write("1", argument+"/a.txt")) // the client is silent for now

	r.client.send(roots(string(request.ID), r.work+"/client"))
	r.expectRoot(r.work + "/client")
}

func TestBadOptions(t *testing.T) {
	for want, run := range map[string]struct {
		command []string
		options proxy.Options
	}{
		"no server command":       {},
		"cannot start the server": {command: []string{filepath.Join(t.TempDir(), "absent")}},
		"is not a folder":         {os.Args[:1], proxy.Options{Root: os.Args[0]}},
		"message size":            {os.Args[:1], proxy.Options{MaxMessageSize: 1 << 30}},
	} {
		p, err := proxy.New(pep.New(nil), proxy.Server{Command: run.command}, run.options)
		if err == nil {
			_, err = p.Stdio(t.Context(), nil, nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
