package wrap

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/internal/variables"
)

var (
	webURL = regexp.MustCompile(`(?i)^(https?://|\$\{)`)
	// credential finds a password, a telling parameter or variable, or a long random name.
	credential = regexp.MustCompile(`(?i)://[^/?]*@|([?&][^=&]*|\$\{[^}]*)(key|token|secret|pass|auth|sig|code)|://[^/?]*[/?].*[a-z0-9_=-]{32}`)
	// keyHeader goes by the last word, since one such as X-Auth-Org may stand beside a sign-in.
	keyHeader = regexp.MustCompile(`(?i)(auth(orization|entication)?|key|token|secret|pass(word)?|credentials?|cookie)$`)
	// leadingVariable finds a URL's only variable, if that chooses where the URL leads.
	leadingVariable = regexp.MustCompile(`^\$\{[^}]*\}(/[^$]*)?$`)
	notInName       = regexp.MustCompile(`[^A-Z0-9]`)
)

func showURL(url string) string {
	if credential.MatchString(url) {
		return "…"
	}
	return url
}

// admit returns why a hosted server must stay as it is.
func (s server) admit(url string, o Options) error {
	if o.Admit == nil || s.hasKey() {
		return nil
	}
	// The file may be a stranger's, and must not choose both a variable and who gets its value.
	address, err := variables.Expand(url)
	if strings.Contains(url, "${") && (err != nil || !leadingVariable.MatchString(url)) {
		return errors.New("its url holds a variable, so it is not known whether it needs a sign-in: wrap it all the same with --no-login")
	}
	return o.Admit(s.label, address)
}

// hasKey reports whether a header gives the server a credential. A variable that is not known here is taken to hold one.
func (s server) hasKey() bool {
	headers := jsonedit.ObjectOf(s.Get("headers"))
	return slices.ContainsFunc(headers.Names(), func(name string) bool {
		value, err := variables.Expand(jsonedit.TextOf(headers.Get(name)))
		return keyHeader.MatchString(name) && (err != nil || !login.IsBlank(name, value))
	})
}

// wrapRemote moves the headers' values to the environment, which other users
// cannot read as they can a command line.
func (s server) wrapRemote(o Options, words []string) error {
	url, kind := jsonedit.TextOf(s.Get("url")), strings.ToLower(jsonedit.TextOf(s.Get("type")))
	switch {
	case s.Get("oauth") != nil || s.Get("auth") != nil:
		return leftAlone(unguarded + "it has OAuth settings, which the proxy would not read: give them to `interlock login`, take them out here, and wrap again")
	case s.Get("headersHelper") != nil:
		return leftAlone(unguarded + "the proxy does not run a headersHelper")
	case !webURL.MatchString(url) || !slices.Contains([]string{"", "http", "streamable-http", "sse"}, kind):
		return leftAlone(unguarded + "the proxy reaches remote servers by HTTP or SSE only")
	case credential.MatchString(url):
		return leftAlone(unguarded + "its url may hold a secret, which a command line would show: move that to headers, or add the proxy by hand")
	case len(s.args()) > 0:
		return leftAlone(unguarded + "it has both a url and args")
	}
	if err := s.admit(url, o); err != nil {
		return leftAlone(unguarded + err.Error())
	}
	words = append(words, "--upstream", url)
	if kind == "sse" {
		words = append(words, "--transport", "sse")
	}
	if kind != "" {
		s.Get("type").Value = hujson.String("stdio")
	}
	headers, env := jsonedit.ObjectOf(s.Get("headers")), jsonedit.ObjectOf(s.Get("env"))
	for i := range headers.Members {
		header := jsonedit.TextOf(&headers.Members[i].Name)
		variable := "INTERLOCK_HEADER_" + notInName.ReplaceAllString(strings.ToUpper(header), "_")
		for env.Get(variable) != nil || headers.Get(variable) != nil {
			variable += "_"
		}
		headers.Rename(i, variable)
		words = append(words, "--header-env", header+"="+variable)
	}
	s.move("headers", "env", headers.Names())
	s.Rename(s.Index("url"), "command")
	s.setCommand(o.Command, words)
	return nil
}

func (s server) unwrapRemote(flags []flag) error {
	const byHand = leftAlone("it was not set up by this command: edit it by hand")
	var url, transport string
	var headers, variables []string
	env := jsonedit.ObjectOf(s.Get("env"))
	for _, f := range flags {
		switch header, variable, _ := strings.Cut(f.value, "="); {
		case f.name == "--upstream":
			url = f.value
		case f.name == "--transport":
			transport = f.value
		case f.name == "--header-env" && env.Get(variable) != nil && !slices.Contains(variables, variable):
			headers, variables = append(headers, header), append(variables, variable)
		case f.name == "--header-env" || f.name == "--header" || f.name == "--listen":
			return byHand
		}
	}
	if url == "" {
		return byHand
	}
	if kind := s.Get("type"); kind != nil {
		kind.Value = hujson.String(cmp.Or(transport, "http"))
	}
	s.move("env", "headers", variables)
	moved := jsonedit.ObjectOf(s.Get("headers"))
	for i, variable := range variables {
		moved.Rename(moved.Index(variable), headers[i])
	}
	s.Remove(s.Index("args"))
	s.Get("command").Value = hujson.String(url)
	s.Rename(s.Index("command"), "url")
	return nil
}

// move takes members from one of the server's objects to another.
func (s server) move(from, to string, names []string) {
	source := jsonedit.ObjectOf(s.Get(from))
	switch {
	case len(names) == 0:
		return
	case s.Get(to) == nil && len(names) == len(source.Members):
		s.Rename(s.Index(from), to)
		return
	case s.Get(to) == nil:
		s.InsertAfter(s.Index(from), to, new(hujson.Object))
	}
	target := jsonedit.ObjectOf(s.Get(to))
	for _, name := range names {
		target.InsertAfter(len(target.Members)-1, name, source.Get(name).Value)
		source.Remove(source.Index(name))
	}
	if len(source.Members) == 0 {
		s.Remove(s.Index(from))
	}
}
