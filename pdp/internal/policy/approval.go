package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/pdp/internal/engine"

	"github.com/interlock/interlock/internal/toolglob"
)

// Approval is the settings on asking people.
type Approval struct {
	// Timeout is how long a person has to answer, and Hold how long a call waits.
	Timeout, Hold time.Duration
	// Validity is how long an answer stays good.
	Validity time.Duration
	// Enable is how long a tool that an agent asked for is enabled.
	Enable time.Duration
	// ToolRequests lets agents ask for disabled tools, and Elicitation lets the
	// client's own user answer.
	ToolRequests, Elicitation bool

	// Groups holds the members that the policy lists, by the group's name in lower case.
	Groups map[string][]string

	profile string
	allow   []string // the tools that the formal profile lets run
}

// The default hold ends before the 60 seconds at which most clients give up.
var defaultApproval = Approval{Timeout: 30 * time.Second, Hold: 50 * time.Second, Validity: 30 * time.Second, Enable: time.Hour, ToolRequests: true}

// NeverAsks reports whether every ask is to be a deny.
func (a *Approval) NeverAsks() bool { return a.profile == "batch" }

func (r *reader) approval(f field, s *Settings) {
	a := &s.Approval
	safety := func(f field) { s.safetyModes[f.name] = r.choice(f, modes...) }
	var allow *field
	r.mapping(f, keys{
		"timeout_seconds": func(f field) { a.Timeout = r.seconds(f) },
		"hold_seconds":    func(f field) { a.Hold = r.seconds(f) },
		"valid_seconds":   func(f field) { a.Validity = r.seconds(f) },
		"enable_seconds":  func(f field) { a.Enable = r.seconds(f) },
		"tool_requests":   func(f field) { a.ToolRequests = r.boolean(f) },
		"elicitation":     func(f field) { a.Elicitation = r.boolean(f) },
		"profile":         func(f field) { a.profile = r.choice(f, "explore", "formal", "batch") },
		"groups":          func(f field) { a.Groups = r.groups(f) },
		"allow":           func(f field) { allow = &f },
		"default_mode":    func(f field) { s.defaultMode = r.choice(f, modes...) },
		"safety_modes":    func(f field) { r.mapping(f, keys{"low": safety, "medium": safety, "high": safety}) },
	})
	if allow == nil {
		return
	}
	if a.profile != "formal" {
		r.errorf(allow.key, "allow has no effect without profile: formal")
	}
	for _, name := range r.texts(*allow) {
		if !toolglob.IsValid(name.text) {
			r.errs = append(r.errs, name.errorf("not a tool's name or a valid glob"))
		}
		a.allow = append(a.allow, name.text)
	}
}

func (r *reader) groups(f field) map[string][]string {
	groups := map[string][]string{}
	for _, group := range r.fields(f) {
		name := r.group(group.key)
		for _, member := range r.names(group) {
			groups[name] = append(groups[name], member.text)
		}
	}
	return groups
}

func (r *reader) group(node *yaml.Node) string {
	name := strings.ToLower(strings.TrimSpace(node.Value))
	if !engine.IsGroup(name) || isNull(node) {
		r.errorf(node, "a group is one name such as finance, of letters, digits and _ . -, not %q", node.Value)
	}
	return name
}

func (r *reader) approvers(f field) int32 {
	count, err := strconv.ParseInt(strings.TrimSpace(f.node.Value), 10, 32)
	if err != nil || count < 1 || count > engine.MaxApprovers {
		r.errorf(f.node, "approvers must be a number from 1 to %d, not %q", engine.MaxApprovers, f.node.Value)
	}
	return int32(count)
}

func (r *reader) seconds(f field) time.Duration {
	return time.Duration(r.upTo(f, "seconds", int64(30*day/time.Second))) * time.Second
}

// mode returns what the operating profile makes of the mode of a tool whose
// entry sets none.
func (a *Approval) mode(mode, server string, t *Tool) string {
	allowed := func(key string) bool { return keyMatches(key, server, t.Name) }
	switch {
	case mode == "deny" || a.profile == "" || a.NeverAsks():
		return mode
	case a.profile == "explore" && t.Risk == "low", a.profile == "formal" && slices.ContainsFunc(a.allow, allowed):
		return "auto"
	default:
		return "ask"
	}
}

// A Rate is a number of calls in any window of time. The zero Rate is no limit.
type Rate struct {
	Count  int64
	Window time.Duration
	// Text is the rate in the form 10/min.
	Text string
}

var (
	rateForm = regexp.MustCompile(`^([1-9]\d{0,8}) */ *([a-z]+)$`)
	windows  = map[string]time.Duration{"s": time.Second, "min": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
	synonyms = map[string]string{"sec": "s", "second": "s", "minute": "min", "h": "hour", "hr": "hour", "d": "day"}
)

// toolRate also takes none, which lifts a limit that the tool would inherit.
func (r *reader) toolRate(f field) Rate {
	if strings.EqualFold(strings.TrimSpace(f.node.Value), "none") {
		return Rate{}
	}
	return r.rate(f)
}

func (r *reader) rate(f field) (rate Rate) {
	if m := rateForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(f.node.Value))); m != nil {
		if unit, ok := synonyms[m[2]]; ok {
			m[2] = unit
		}
		rate.Count, _ = strconv.ParseInt(m[1], 10, 64) // it has nine digits at most
		rate.Window, rate.Text = windows[m[2]], m[1]+"/"+m[2]
	}
	if rate.Window == 0 {
		r.errorf(f.node, "%s must be a number of calls above 0 for each s, min, hour or day, such as 10/min, not %q", f.name, f.node.Value)
	}
	return rate
}
