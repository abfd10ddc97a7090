package install

import (
	"errors"
	"fmt"
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/wrap"
)

// servers returns those in a host's files, as they are.
func (p *plan) servers(h host, program string) (all []wrap.Change, err error) {
	for _, path := range h.servers {
		f, err := p.open(path)
		if err != nil {
			return nil, err
		}
		found, err := survey(f, program)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// noteChoice records which of the hosts' servers are left out, so that the next install leaves them out too.
func (p *plan) noteChoice(hosts []host, program string, choice wrap.Choice) error {
	var all []wrap.Change
	for _, h := range hosts {
		servers, err := p.servers(h, program)
		if err != nil {
			return err
		}
		all = append(all, servers...)
		skipped := slices.DeleteFunc(p.record.Skipped[h.Name], func(name string) bool { return slices.Contains(choice.Only, name) })
		for _, s := range servers {
			if slices.Contains(choice.Skip, s.Found.Name) && !slices.Contains(skipped, s.Found.Name) {
				skipped = append(skipped, s.Found.Name)
			}
		}
		p.choiceChanged = p.choiceChanged || len(choice.Only)+len(choice.Skip) > 0
		p.record.Skipped[h.Name] = skipped
	}
	return choice.Check(all)
}

// undoServers takes the chosen servers from behind install's proxies, and leaves the rest installed.
func (p *plan) undoServers(hosts []host, o Options) (*Result, error) {
	if err := p.noteChoice(hosts, o.Program, wrap.Choice{Skip: o.Servers.Only}); err != nil {
		return nil, err
	}
	result := new(Result)
	for _, h := range hosts {
		p.owner = h.Name
		if err := unwrapServers(p, h, o.Program, func(found wrap.Entry) bool { return o.Servers.Takes(found.Name) }); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(p.files, (*file).changes) {
		return nil, errors.New("install has put no server of that name behind the proxy")
	}
	p.noteChanges()
	result.Notes = []string{"The hooks stay. `interlock install --only NAME` puts a server behind the proxy again."}
	return result, p.finish(result, o.DryRun)
}

// noteLeft says which of a file's servers install has left as they are, and why.
func (p *plan) noteLeft(h host, path string, servers []wrap.Change) {
	for _, s := range servers {
		switch {
		case s.Found.Proxy != nil || s.After != "":
		case slices.Contains(p.record.Skipped[h.Name], s.Found.Name):
			p.notes = append(p.notes, fmt.Sprintf("The server %s in %s is skipped: --only takes it in again.", s.Server, path))
		case s.Found.Remote:
			p.notes = append(p.notes, fmt.Sprintf("The server %s in %s is hosted, and keeps its own sign-in. "+
				"The hook guards its calls, and `interlock wrap` can sign in and add the proxy.", s.Server, path))
		}
	}
}
