package policy

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// Audit is the settings of the audit log.
type Audit struct {
	// Enabled records every decision, and not only those about approvals. Durable
	// has each wait for the disk.
	Enabled, Durable bool
	MaxAge           time.Duration
	MaxRecords       int64
}

const day = 24 * time.Hour

var defaultAudit = Audit{Enabled: true, MaxAge: 90 * day, MaxRecords: 1_000_000}

func (r *reader) audit(f field, a *Audit) {
	r.mapping(f, keys{
		"enabled":     func(f field) { a.Enabled = r.boolean(f) },
		"durable":     func(f field) { a.Durable = r.boolean(f) },
		"max_days":    func(f field) { a.MaxAge = time.Duration(r.upTo(f, "days", 36_500)) * day },
		"max_records": func(f field) { a.MaxRecords = r.upTo(f, "records", 1<<40) },
	})
}

// Notify is the settings of the channels.
type Notify struct {
	// Channels holds the names of built-in ones.
	Channels []string
	// Link is a URL in which {id} stands for an approval's ID.
	Link string
	// Denials holds globs of the rules to alert on, at most at the rate Alerts.
	Denials []string
	Alerts  Rate
}

var defaultNotify = Notify{Alerts: Rate{Count: 10, Window: time.Minute}}

func (r *reader) ruleGlobs(f field) []string {
	return r.eachText(f, func(rule string) (string, string) {
		if _, err := path.Match(rule, ""); err != nil {
			return rule, "not a rule's ID or a valid glob"
		}
		return rule, ""
	})
}

func anyGlob(globs []string, rule string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := path.Match(glob, rule) // the glob has been checked
		return matches
	})
}

// AlertsOn reports whether a denial under a rule is one to alert on.
func (n *Notify) AlertsOn(rule string) bool { return anyGlob(n.Denials, rule) }

func (r *reader) notify(f field, n *Notify) {
	r.mapping(f, keys{
		"channels": func(f field) {
			n.Channels = distinct(r.eachText(f, func(name string) (string, string) {
				if name = strings.ToLower(name); !slices.Contains([]string{"webhook", "slack", "wecom"}, name) {
					return name, "a channel is webhook, slack or wecom; its URL comes from the environment"
				}
				return name, ""
			}))
		},
		"link": func(f field) {
			const maxLink = 500
			n.Link = strings.TrimSpace(f.node.Value)
			if u, err := url.Parse(n.Link); err != nil || u.Host == "" || !strings.Contains(n.Link, "{id}") || len(n.Link) > maxLink {
				r.errorf(f.node, "link must be a URL in quotes with {id} in it, of at most %d bytes", maxLink)
			}
		},
		"denials":    func(f field) { n.Denials = r.ruleGlobs(f) },
		"max_alerts": func(f field) { n.Alerts = r.rate(f) },
	})
}
