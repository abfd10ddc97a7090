package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/authoring"
)

const (
	reinstall  = "run `interlock install`"
	staleRules = "its sandbox's file rules are out of date with the policy: " + reinstall
)

// A Report is how one host is guarded.
type Report struct {
	Host string
	// Source is its policy, or the address of its decision point.
	Source string
	// Faults holds why its calls may not be decided. Notes are no faults.
	Faults, Notes []string
}

// A checkup is the making of one report.
type checkup struct {
	*plan
	Report
	ctx context.Context
}

func (c *checkup) fault(format string, args ...any) { c.Faults = addOnce(c.Faults, format, args) }

func (c *checkup) note(format string, args ...any) { c.Notes = addOnce(c.Notes, format, args) }

func addOnce(lines []string, format string, args []any) []string {
	if line := fmt.Sprintf(format, args...); !slices.Contains(lines, line) {
		return append(lines, line)
	}
	return lines
}

// unread notes a file that could have told more.
func (c *checkup) unread(err error) {
	if err != nil {
		c.note("not checked: %v", err)
	}
}

// Doctor checks the named hosts, or all that are present. It changes nothing.
func Doctor(ctx context.Context, names []string) (reports []Report, err error) {
	p, err := newPlan()
	if err != nil {
		return nil, err
	}
	hosts, err := p.choose(names)
	for _, h := range hosts {
		c := &checkup{plan: p, Report: Report{Host: h.Name}, ctx: ctx}
		if err := c.checkHost(h); err != nil {
			c.fault("%v", err)
		}
		reports = append(reports, c.Report)
	}
	return reports, err
}

func (c *checkup) checkHost(h host) error {
	v, err := h.guard.installed(c.plan, h)
	if err != nil {
		return err
	}
	if v == nil {
		return fmt.Errorf("it is present, but does not run Interlock: run `interlock install %s`", h.Name)
	}
	c.Source = v.value("--pdp") + withoutQuery(v.value("--policy"))
	if _, err := exec.LookPath(v.program); err != nil {
		c.fault("%s is missing or cannot be run: %s", v.program, reinstall)
	}
	c.checkPolicy(*v)
	checkServers(c, h, *v)
	if err := h.guard.check(c, h, *v); err != nil {
		return err
	}
	if box, has := h.guard.(sandbox); has {
		if rules, _ := c.fileRules(*v); rules != nil { // a policy that does not load is a fault already
			box.checkRules(c, rules)
		}
	}
	return nil
}

// wouldChange reports whether a step of installing would change a file.
func (c *checkup) wouldChange(path string, step func() error) bool {
	c.unread(step())
	f, err := c.open(path)
	return err == nil && f.changes()
}

// checkPolicy leaves one at a URL or at a decision point to the probe.
func (c *checkup) checkPolicy(v invocation) {
	path := v.value("--policy")
	if path == "" || strings.Contains(path, "://") {
		return
	}
	switch summary, err := c.summarize(path); {
	case err != nil:
		c.fault("the policy does not load, so every call is blocked: %v", err)
	case summary.Shadow || slices.Contains(summary.ShadowRules, "*"):
		c.fault("%s is in shadow mode, so it records calls and stops none", path)
	case len(summary.ShadowRules) > 0:
		c.note("these rules only record: %s", strings.Join(summary.ShadowRules, ", "))
	}
}

// probe gives a host's hook a read of the state, which every policy forbids.
// The hook gets a state of its own, so that the user's audit log holds no such call.
func (c *checkup) probe(h host, v invocation, command func(invocation) []string) {
	if len(c.Faults) > 0 {
		return
	}
	scratch, err := os.MkdirTemp("", "interlock-doctor")
	if err != nil {
		c.fault("it could not be tried: %v", err)
		return
	}
	defer os.RemoveAll(scratch)
	if v.value("--pdp") == "" {
		if err := authoring.CheckState(c.ctx, v.value("--state")); err != nil {
			c.fault("the state does not open, so every call is blocked: %v", err)
		}
		v = v.without("--state")
		v.flags = append(v.flags, "--state", filepath.Join(scratch, "state"))
	}
	if err := try(c.ctx, command(v), scratch, h.Probe(scratch, c.places.record)); err != nil {
		c.fault("%v", err)
	}
}

func try(ctx context.Context, argv []string, folder string, event []byte) error {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = folder
	cmd.Stdin = bytes.NewReader(event)
	cmd.Stderr = &stderr
	answer, err := cmd.Output()
	if err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return fmt.Errorf("the hook fails, so every call is blocked (%w): %s", err, cause)
	}
	if !bytes.Contains(answer, []byte(`"deny"`)) {
		return errors.New("the hook did not deny a read of Interlock's own state")
	}
	if rule := failureRule.Find(answer); rule != nil {
		return fmt.Errorf("the hook denies by %s, a failure, and not by a rule of the policy", rule)
	}
	return nil
}

var failureRule = regexp.MustCompile(`\b(engine\.\w+|\w+\.unavailable)`)

// projectFiles returns where files of these names would be in the working folder and above, short of the home.
func (c *checkup) projectFiles(names ...string) (paths []string) {
	folder, _ := os.Getwd() // without one, there is no project
	for ; folder != c.home && folder != filepath.Dir(folder) && folder != ""; folder = filepath.Dir(folder) {
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			break
		}
	}
	return paths
}
