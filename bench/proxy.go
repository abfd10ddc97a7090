package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/timing"
)

// play runs one of the processes around the proxy.
func play(part string) error {
	if part == "holder" {
		return holdLocks()
	}
	if part == "relay" {
		cmd := exec.Command(must(os.Executable()), "-play", "server")
		cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout} // not the files, so that exec copies
		return cmd.Run()
	}
	s := mcpserver.NewMCPServer("bench", "1")
	s.AddTool(mcp.NewTool("repeat", mcp.WithString("text"), mcp.WithNumber("times")), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(strings.Repeat(r.GetString("text", ""), r.GetInt("times", 1))), nil
	})
	return mcpserver.ServeStdio(s)
}

// A conversation is a client of a stdio server, which does as little as a client can.
type conversation struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	id  int
}

func converse(command ...string) *conversation {
	c := &conversation{Cmd: exec.Command(command[0], command[1:]...)}
	c.in, c.out = must(c.StdinPipe()), bufio.NewReader(must(c.StdoutPipe()))
	must(0, c.Start())
	c.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
	c.ask("tools/list", "{}", "repeat")
	return c
}

func (c *conversation) ask(method, params, want string) (size int) {
	c.id++
	must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.id, method, params))
	line := must(c.out.ReadBytes('\n'))
	if !bytes.Contains(line, []byte(want)) {
		panic(fmt.Errorf("%v answered %.300s", c.Args, line))
	}
	return len(line)
}

func (c *conversation) repeat(text string, times int, want string) (size int) {
	return c.ask("tools/call", fmt.Sprintf(`{"name":"repeat","arguments":{"text":%q,"times":%d}}`, text, times), want)
}

func (c *conversation) end() {
	must(0, c.in.Close())
	must(0, c.Wait())
}

// proxy compares the stdio proxy, with its audit log, with a relay that only copies bytes.
func (b *bench) proxy() {
	self, dir := must(os.Executable()), must(os.MkdirTemp(b.dir, "proxy"))
	must(0, writeFiles(dir, map[string]string{"rules.yaml": "tools: {repeat: {}}"}))
	guarded := func() *conversation {
		return converse(b.build(interlockPackage), "proxy", "--policy", filepath.Join(dir, "rules.yaml"), "--state", filepath.Join(dir, "state"), "--", self, "-play", "server")
	}
	ours, relay := guarded(), converse(self, "-play", "relay")
	small := func(c *conversation) func(int) {
		return func(i int) { c.repeat(fmt.Sprint("hello ", i), 1, "hello") }
	}
	times := timing.Compare(distinctCalls, 3*b.each, small(ours), small(relay))
	b.add("A small call through the stdio proxy, p50", "a relay", nanoseconds, times[0].P50, times[1].P50)
	b.add("A small call through the stdio proxy, p99", "a relay", nanoseconds, times[0].P99, times[1].P99)
	ours.end()
	relay.end()

	prose := strings.Repeat("The report is ready, and the figures are in the table.\n", 200)
	for _, large := range [][3]string{
		{"", prose, "table"},
		{" with masks", prose + "password=hunter2hunter2\n", "password=["},
		{" with masks and wide letters", prose + "ｐassword=hunter2hunter2\n", "assword=["},
	} {
		c := guarded()
		result := c.repeat(large[1], 50_000_000/len(fmt.Sprintf("%q", large[1])), large[2])
		if peak := memory(c.Process.Pid, "VmHWM"); peak > 0 {
			b.add("The proxy's peak memory for a 50 MB result"+large[0], "the result", size, peak, int64(result))
		}
		c.end()
	}
}
