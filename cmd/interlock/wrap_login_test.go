package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/logintest"
)

func TestWrapSignsInWhereAPersonAgrees(t *testing.T) {
	t.Parallel()
	u, host := newHomeUser(t), logintest.New(t, server.NewStreamableHTTPServer(shop()))
	file := writeFile(t, ".mcp.json", fmt.Sprintf(`{"declined": {"url": "%s/other"}, "agreed": {"type": "HTTP", "url": %[1]q}}`, host.URL))
	cmd := u.command("wrap", file)
	terminal, err := pty.Start(cmd)
	if errors.Is(err, pty.ErrUnsupported) {
		t.Skip("it needs a terminal")
	}
	check(t, err)
	defer terminal.Close()
	fmt.Fprint(terminal, "n\ny\n")
	out, _ := io.ReadAll(terminal) // it ends in an error when the command does
	wantText(t, fmt.Sprint(string(out), cmd.Wait()), "exit status 1")
	wantText(t, string(out), "declined\r\n  NOT GUARDED: it asks for a sign-in")
	wantText(t, string(out), "--server agreed --upstream")
	if strings.Count(readText(t, file), "--upstream") != 1 || host.Count("authorization_code") != 1 {
		t.Errorf("it wrote %s", readText(t, file))
	}
}

func TestWrapLeavesAServerUntilItHasALogin(t *testing.T) {
	t.Parallel()
	u, host := newHomeUser(t), logintest.New(t, server.NewStreamableHTTPServer(shop()))
	open, down := site{t: t}.offer(shop()), "http://"+freeAddress(t)
	file := writeFile(t, ".mcp.json", fmt.Sprintf(`{"hosted": {"url": %q, "headers": {"X-Auth-Org": "o1"}}, "down": {"url": %q},
		"open": {"url": %q, "headers": {"Authorization": "Bearer ${ABSENT:-}"}}}`, host.URL, down, open))
	out := u.run("wrap", file)
	wantText(t, out, "down\n  NOT GUARDED: it is not known whether it needs a sign-in")
	wantText(t, out, "--upstream "+open)
	wantText(t, out, "exit status 1")
	if strings.Count(readText(t, file), "--upstream") != 1 || host.Count("/register") > 0 {
		t.Fatalf("it wrote %s", readText(t, file))
	}
	u.follow(t, out)
	wantText(t, u.run("wrap", "--skip", "down", file), "--upstream "+host.URL)
	wantText(t, u.run("wrap", "--no-login", file), "--upstream "+down)

	t.Run("an empty variable sends no header", func(t *testing.T) {
		cmd := u.command("proxy", "--policy", "rules.yaml", "--upstream", host.URL, "--header-env", "Authorization=KEY")
		cmd.Env = append(cmd.Env, "KEY=")
		cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + legacy + `"}}` + "\n")
		greeting, err := cmd.Output()
		check(t, err)
		wantText(t, string(greeting), `"name":"shop"`)
	})
}
