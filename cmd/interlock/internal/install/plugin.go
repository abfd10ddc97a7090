package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A pluginFile is a script that a host loads because of where it is.
type pluginFile struct {
	path string
	// offSwitch is a variable that makes the host load no plugin, if it has one.
	offSwitch string
}

var stringArray = regexp.MustCompile(`\[(?:\s*"(?:[^"\\]|\\.)*"\s*,?)+\]`)

func (k pluginFile) installed(p *plan, h host) (*invocation, error) {
	f, err := p.open(k.path)
	if err != nil || f.after == nil {
		return nil, err
	}
	for _, array := range stringArray.FindAll(f.after, -1) {
		var argv []string
		if json.Unmarshal(array, &argv) == nil && len(argv) > 2 && slices.Equal(argv[1:3], []string{"hook", h.Name}) {
			return invocationOf(argv), nil
		}
	}
	return nil, nil
}

func (k pluginFile) add(p *plan, h host, v invocation) error {
	f, err := p.open(k.path)
	if err != nil {
		return err
	}
	if old, _ := k.installed(p, h); old == nil && f.after != nil {
		return fmt.Errorf("%s is not a plugin that install wrote: move it away", k.path)
	}
	f.owner = p.owner
	f.after = h.Plugin(v.hook(h))
	f.say("+ a plugin that runs %s", shown(v.hook(h)))
	return nil
}

func (k pluginFile) remove(p *plan, h host) error {
	v, err := k.installed(p, h)
	if v == nil {
		return err
	}
	f, _ := p.open(k.path) // it has just been read
	f.owner = p.owner
	f.after = nil
	f.say("- the plugin")
	return nil
}

func (k pluginFile) check(c *checkup, h host, v invocation) error {
	f, err := c.open(k.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(f.after, h.Plugin(v.hook(h))) {
		c.fault("%s is edited or out of date: %s", k.path, reinstall)
	}
	if value := strings.ToLower(os.Getenv(k.offSwitch)); value == "1" || value == "true" {
		c.fault("$%s switches plugins off", k.offSwitch)
	}
	c.probe(h, v, func(v invocation) []string { return v.hook(h) })
	return nil
}
