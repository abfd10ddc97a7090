// Package amend finds the narrowest additions to a policy's settings that pass recorded calls.
// It proposes from a call's facts, and knows whether a proposal helps only by deciding the call again.
package amend

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/weburl"
)

// An Edit is one entry to add under a key of the settings.
type Edit struct{ Key, Entry string }

// A Proposal is an edit that may help a call.
type Proposal struct {
	Edit
	// Caution says what else the edit lets happen, if a person should weigh that.
	Caution string
}

const toolsKey = "tools"

// facts is the part of the rules' input that edits are made from.
type facts struct {
	Shell []struct {
		Commands []struct {
			Entry, Does string
			Danger      bool
		}
		Variables, Harmful []string
	}
	URLs []struct {
		Scheme, Host string
		Port         int
	}
	Paths []pathFact
}

type pathFact struct {
	Path, Real, Error string
	IsDir             bool `json:"is_dir"`
}

// A stop is a call that a policy does not pass.
type stop struct {
	entry audit.Entry
	// rules holds those of the winning effect.
	rules    []string
	facts    facts
	programs *programs.Table
}

func (p *Policy) stopOf(entry audit.Entry, rules []string, input []byte) stop {
	var read struct{ Facts facts }
	_ = json.Unmarshal(input, &read) // a call that reached no rule has no input
	return stop{entry, rules, read.Facts, p.programs}
}

// proposals returns every edit that may lift one of the rules. Some may be needless.
func (s stop) proposals() (all []Proposal) {
	for _, rule := range s.rules {
		switch rule {
		case "shell.command":
			all = append(all, s.commands()...)
		case "shell.variable":
			all = append(all, s.variables()...)
		case "http.host":
			all = append(all, s.hosts()...)
		case "path.outside":
			for _, path := range s.facts.Paths {
				all = append(all, s.folder(path.Real)...)
			}
		case "path.forbidden":
			all = append(all, s.exceptions()...)
		case "tool.default", "tool.ask":
			all = append(all, s.tool()...)
		}
	}
	return distinct(all)
}

// distinct keeps one of each edit, with a caution if any has one.
func distinct(all []Proposal) (kept []Proposal) {
	for _, p := range all {
		switch i := slices.IndexFunc(kept, func(k Proposal) bool { return k.Edit == p.Edit }); {
		case i < 0:
			kept = append(kept, p)
		case kept[i].Caution == "":
			kept[i].Caution = p.Caution
		}
	}
	return kept
}

func (s stop) commands() (all []Proposal) {
	for _, line := range s.facts.Shell {
		for _, command := range line.Commands {
			p := Proposal{Edit: Edit{"allowed_commands", command.Entry}}
			if command.Danger {
				p.Caution = command.Does + ", and would no longer ask"
			} else if worse, does := s.programs.DangerAfter(command.Entry); worse != "" {
				p.Caution = fmt.Sprintf("it also allows %s, which %s", worse, does)
			}
			if command.Entry != "" {
				all = append(all, p)
			}
		}
	}
	return all
}

func (s stop) variables() (all []Proposal) {
	for _, line := range s.facts.Shell {
		for _, name := range line.Variables {
			p := Proposal{Edit: Edit{"allowed_variables", name}}
			if slices.Contains(line.Harmful, name) {
				p.Caution = "any command may then set it to any value, which may change what a program does"
			}
			all = append(all, p)
		}
	}
	return all
}

func (s stop) hosts() (all []Proposal) {
	for _, url := range s.facts.URLs {
		entry := net.JoinHostPort(strings.Trim(url.Host, "[]"), strconv.Itoa(url.Port))
		if url.Port == weburl.DefaultPorts[url.Scheme] {
			entry = entry[:strings.LastIndexByte(entry, ':')]
		}
		if url.Host != "" && !strings.Contains(url.Host, "*") {
			all = append(all, Proposal{Edit: Edit{"allowed_hosts", entry}})
		}
	}
	return all
}

// folder proposes the narrower first, and none that holds the home folder, and with it all that the user has.
func (s stop) folder(path string) []Proposal {
	if _, holdsHome := below(path, s.entry.Evidence.Home); holdsHome || path == filepath.Dir(path) || path == "" {
		return nil
	}
	return []Proposal{
		{Edit: Edit{"readable_dirs", s.pathEntry(path)}},
		{Edit{"allowed_dirs", s.pathEntry(path)}, "tools may then change what is there"},
	}
}

// exceptions are for single files, under each name by which the call reaches them.
func (s stop) exceptions() (all []Proposal) {
	for _, path := range s.facts.Paths {
		if path.IsDir || path.Error != "" {
			continue
		}
		for _, name := range []string{path.Real, path.Path} {
			all = append(all, Proposal{Edit{"forbidden_dirs", "!" + s.pathEntry(name)}, "the file then counts as no secret, and the model may read it"})
		}
	}
	return all
}

func (s stop) tool() []Proposal {
	server, name := s.entry.GivenServer(), s.entry.Record.Tool
	if name == "" || globCharacter.MatchString(server+name) || strings.Contains(server, "/") || server == "" && strings.Contains(name, "/") {
		return nil
	}
	if server != "" {
		name = server + "/" + name
	}
	return []Proposal{{Edit{toolsKey, name}, fmt.Sprintf("%s then needs no person, whatever it does", wire.Visible(name))}}
}

var globCharacter = regexp.MustCompile(`[*?\[\]{}\\]`)

// pathEntry returns the entry that stands for one path alone.
func (s stop) pathEntry(path string) string {
	if rest, inHome := below(s.entry.Evidence.Home, path); inHome {
		path = filepath.Join("~", rest)
	}
	return globCharacter.ReplaceAllString(filepath.ToSlash(path), `\$0`)
}

func below(folder, path string) (rest string, isBelow bool) {
	rest, err := filepath.Rel(folder, path)
	return rest, err == nil && filepath.IsAbs(folder) && filepath.IsLocal(rest)
}
