package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/interlock/interlock/cmd/interlock/internal/wrap"
	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/login"
)

// wrapped is the key in [written].Added of the servers that installing has put behind a proxy.
const wrapped = "servers"

// rewrite applies [wrap.Rewrite] to a file that may list no server.
func rewrite(f *file, earlier [][]byte, o wrap.Options) ([]wrap.Change, error) {
	if len(bytes.TrimSpace(bom.TrimBytes(f.after))) == 0 {
		return nil, nil
	}
	after, changes, err := wrap.Rewrite(f.path, f.after, earlier, o)
	switch {
	case errors.Is(err, wrap.ErrNoServers):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	f.after = after
	for _, c := range changes {
		if c.After != "" {
			f.say("- server %s: %s", c.Server, c.Before)
			f.say("+ server %s: %s", c.Server, c.After)
		}
	}
	return changes, nil
}

// survey returns a file's servers, and changes none.
func survey(f *file, program string) ([]wrap.Change, error) {
	return rewrite(f, nil, wrap.Options{Command: program, Only: func(string, wrap.Entry) bool { return false }})
}

// wrapServers leaves a remote server to the hook, since a proxy would need a sign-in of its
// own. A proxy that the user set up keeps its own flags.
func wrapServers(p *plan, h host, v invocation, choice wrap.Choice) error {
	choice.Skip = p.record.Skipped[h.Name]
	source := slices.DeleteFunc(slices.Clone(v.flags), func(word string) bool { return strings.HasPrefix(word, hookOnlyFlag) })
	err := unwrapServers(p, h, v.program, func(found wrap.Entry) bool {
		isCurrent := slices.Equal(invocation{flags: found.Proxy}.without("--server").flags, append([]string{v.program}, source...))
		return slices.Contains(choice.Skip, found.Name) || choice.Takes(found.Name) && !isCurrent
	})
	if err != nil {
		return err
	}
	for _, path := range h.servers {
		f, err := p.open(path)
		if err != nil {
			return err
		}
		isChosen := func(_ string, found wrap.Entry) bool {
			return !found.Remote && found.Proxy == nil && choice.Takes(found.Name)
		}
		changes, err := rewrite(f, nil, wrap.Options{Command: v.program, Source: source, Only: isChosen})
		if err != nil {
			return err
		}
		p.noteLeft(h, path, changes)
		for _, c := range changes {
			if added := p.record.of(f).Added; c.After != "" && !slices.Contains(added[wrapped], c.Server) {
				added[wrapped] = append(added[wrapped], c.Server)
			}
		}
		f.owner = p.owner
	}
	return nil
}

// unwrapServers takes out those of install's own proxies that a function chooses.
func unwrapServers(p *plan, h host, program string, chosen func(wrap.Entry) bool) error {
	for _, path := range h.servers {
		f, err := p.open(path)
		if err != nil {
			return err
		}
		w := p.record.of(f)
		if len(w.Added[wrapped]) == 0 {
			continue
		}
		isOwn := func(server string, found wrap.Entry) bool {
			return found.Proxy != nil && slices.Contains(w.Added[wrapped], server) && chosen(found)
		}
		changes, err := rewrite(f, [][]byte{w.Before}, wrap.Options{Command: program, Undo: true, Only: isOwn})
		if err != nil {
			return err
		}
		w.Added[wrapped] = slices.DeleteFunc(w.Added[wrapped], func(server string) bool {
			return slices.ContainsFunc(changes, func(c wrap.Change) bool { return c.Server == server && c.After != "" })
		})
		f.owner = p.owner
	}
	return nil
}

// missingLogin returns the command to run if a proxy's server has asked for a sign-in, or else "".
func missingLogin(proxy invocation) string {
	store, errStore := login.UsersStore()
	account, err := login.NewAccount(proxy.value("--upstream"), proxy.value("--principal"))
	if errStore != nil || err != nil {
		return ""
	}
	all, _ := store.List() // the proxy reports a damaged record
	if !slices.ContainsFunc(all, func(s login.Status) bool { return s.Account == account && s.Lacking }) {
		return ""
	}
	return account.Command()
}

func checkServers(c *checkup, h host, v invocation) {
	for _, path := range h.servers {
		f, err := c.open(path)
		if err != nil {
			c.unread(err)
			continue
		}
		changes, err := survey(f, v.program)
		c.unread(err)
		var bare []string
		for _, change := range changes {
			if change.Found.Proxy == nil {
				bare = append(bare, change.Server)
				continue
			}
			proxy := invocation{change.Found.Proxy[0], change.Found.Proxy[1:]}
			if h.Name == "codex" && proxy.value("--pdp") != "" && os.Getenv("INTERLOCK_PDP_TOKEN")+os.Getenv("INTERLOCK_PDP_CA") != "" {
				c.note("Codex gives a server only the variables in its env_vars: list the INTERLOCK_PDP_ ones there")
			}
			if command := missingLogin(proxy); command != "" {
				c.note("the server %s needs a sign-in: run `%s`", change.Server, command)
			}
			if _, err := exec.LookPath(proxy.program); err != nil {
				c.fault("the server %s cannot start, since %s is missing: %s", change.Server, proxy.program, reinstall)
			} else if !slices.Equal(proxy.only(sourceFlags...), v.only(sourceFlags...)) {
				c.checkPolicy(proxy)
			}
		}
		if len(bare) > 0 {
			c.note("only the hook sees the calls of these servers in %s, which are not behind the proxy: %s", path, strings.Join(bare, ", "))
		}
	}
}
