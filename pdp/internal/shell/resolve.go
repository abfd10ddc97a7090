package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/pdp/internal/programs"
)

const (
	maxTokens = 4 // in one command
	// anyToken stands for a hash or a count.
	anyToken = "0"
	// splits holds the characters at which a shell splits or expands a value outside quotes.
	splits = " \t\n*?[\\"
)

// A resolver puts the known values of variables and substitutions into the words of one command.
type resolver struct {
	*walk
	at state
	// empty has a bit for each token that is empty in this reading.
	empty, tokens int
}

// zsh reads $a:h and $a[1] as one expansion.
var modifier = pattern.Lazy(`^(?:\[|:[aAcehlpPqQrsStuxgfFwW&])`)

// word also returns what is known of the word, if some part of it is still not.
func (r *resolver) word(source *syntax.Word) (*syntax.Word, *openWord) {
	resolved := source
	// Braces are expanded before variables, and a value in a class is a pattern.
	if !strings.ContainsAny(outsideQuotes(source), "{[") {
		resolved = &syntax.Word{Parts: r.parts(source.Parts, false)}
	}
	why := whyUnknown(resolved.Parts, false)
	if why == "" {
		return resolved, nil
	}
	open := &openWord{why: why, files: r.files(source)}
	open.printable = r.isPrintable(source.Parts, false) && !strings.ContainsAny(outsideQuotes(source), "*?[{")
	open.quoted = !slices.ContainsFunc(source.Parts, func(part syntax.WordPart) bool {
		_, isQuoted := part.(*syntax.DblQuoted)
		return !isQuoted && whyUnknownPart(part, false) != ""
	})
	syntax.Walk(source, func(n syntax.Node) bool {
		if part, ok := n.(syntax.WordPart); ok {
			_, isCommand := part.(*syntax.CmdSubst)
			open.computed = open.computed || isCommand || r.value(part) == someText || r.value(part) == someWords
		}
		return !open.computed
	})
	return resolved, open
}

// parts returns a known value as quoted text, and each part of "a $b" in quotes of its own.
func (r *resolver) parts(parts []syntax.WordPart, quoted bool) (resolved []syntax.WordPart) {
	for i, part := range parts {
		if inner, ok := part.(*syntax.DblQuoted); ok && !inner.Dollar && len(inner.Parts) > 0 {
			resolved = append(resolved, r.parts(inner.Parts, true)...)
			continue
		}
		text, ok := r.text(part)
		p, isVariable := part.(*syntax.ParamExp)
		_, isCommand := part.(*syntax.CmdSubst)
		switch r.bytes += len(text); {
		case !ok || r.bytes > maxBytes || isVariable && p.Short && modifier().MatchString(skeleton(parts[i+1:min(i+2, len(parts))])):
		case quoted || text != "" && !strings.ContainsAny(text, splits):
			resolved = append(resolved, &syntax.SglQuoted{Value: text})
			continue
		case text == "":
			continue
		case isCommand && len(parts) == 1 && strings.Trim(text, digits+"\n") == "":
			resolved = append(resolved, &syntax.Lit{Value: "{" + strings.ReplaceAll(text, "\n", ",") + "}"})
			continue
		}
		if quoted {
			part = &syntax.DblQuoted{Parts: parts[i : i+1]}
		}
		resolved = append(resolved, part)
	}
	return resolved
}

func (r *resolver) text(part syntax.WordPart) (string, bool) {
	v := r.value(part)
	if v != token || r.tokens == maxTokens {
		return v.is(exact)
	}
	r.tokens++
	if r.empty&(1<<(r.tokens-1)) != 0 {
		return "", true
	}
	return anyToken, true
}

func (r *resolver) value(part syntax.WordPart) value {
	switch p := part.(type) {
	case *syntax.CmdSubst:
		if out := r.outputs[p]; out != nil && out.value != "" {
			return out.value
		}
		return someText
	case *syntax.ParamExp:
		if name := variableOf(p); name != "" {
			return r.variable(name)
		}
		return r.trimmed(p)
	}
	return ""
}

func (r *resolver) variable(name string) value {
	switch {
	case name == "HOME" && r.Home != "" && r.scripts == 1: // a shell inside may have another
		return exact + value(r.Home)
	case name == "PWD":
		return exact + value(r.at.folder)
	default:
		return r.at.vars.get(name)
	}
}

var trimming = pattern.Lazy(`^\$\{(\w+)(?:##?|%%?)[\w./*-]+\}$`)

// trimmed knows ${a%.go} and ${a##*/}.
func (r *resolver) trimmed(p *syntax.ParamExp) value {
	var written strings.Builder
	if syntax.NewPrinter().Print(&written, p) != nil {
		return ""
	}
	found := trimming().FindStringSubmatch(written.String())
	if found == nil {
		return ""
	}
	whole := r.variable(found[1])
	text, isExact := whole.is(exact)
	if whole != "" && !isExact {
		return someText
	}
	text, err := expand.Literal(&expand.Config{Env: expand.ListEnviron(found[1] + "=" + text)}, &syntax.Word{Parts: []syntax.WordPart{p}})
	if !isExact || err != nil {
		return ""
	}
	return exact + value(text)
}

// isPrintable reports whether the parts make one argument that shows nothing of the environment.
func (r *resolver) isPrintable(parts []syntax.WordPart, quoted bool) bool {
	for _, part := range parts {
		inner, isQuoted := part.(*syntax.DblQuoted)
		text, isExact := r.value(part).is(exact)
		switch {
		case isQuoted && !inner.Dollar && r.isPrintable(inner.Parts, true):
		case whyUnknownPart(part, quoted) == "", programs.IsPublic(variableOf(part)), r.value(part) == token, r.value(part) == someWords:
		case isExact && !strings.ContainsAny(text, splits), quoted && r.value(part) != "":
		default:
			return false
		}
	}
	return true
}

// files returns the list that a whole word comes from, as "$f" and $(find …) may.
func (r *resolver) files(source *syntax.Word) *fileList {
	part, quoted := onlyPart(source)
	var list *fileList
	if c, ok := part.(*syntax.CmdSubst); ok && !quoted && r.outputs[c] != nil {
		list = r.outputs[c].files
	} else if index, ok := r.value(part).is(someFile); ok {
		at, _ := strconv.Atoi(index) // fileOf has written it
		list = r.lists[at]
	}
	if quoted {
		return list
	}
	return list.split()
}

// onlyPart returns nil for a word of several parts.
func onlyPart(source *syntax.Word) (part syntax.WordPart, quoted bool) {
	if len(source.Parts) != 1 {
		return nil, false
	}
	if inner, ok := source.Parts[0].(*syntax.DblQuoted); ok && !inner.Dollar && len(inner.Parts) == 1 {
		return inner.Parts[0], true
	}
	return source.Parts[0], false
}

// printable reports text, such as a here-document, that may show the environment or run a command.
func (w *walk) printable(text *syntax.Word, at state) bool {
	r := resolver{walk: w, at: at}
	for i := range text.Parts {
		if part := text.Parts[i : i+1]; !r.isPrintable(part, true) {
			w.unknown("%s", whyUnknown(part, true))
			return false
		}
	}
	return true
}

// valueOf returns the value in an assignment, which is neither split nor matched against files.
func (w *walk) valueOf(source *syntax.Word, at state) value {
	if source == nil {
		return exact
	}
	if !w.printable(source, at) {
		return ""
	}
	r := resolver{walk: w, at: at, tokens: maxTokens}
	if part, _ := onlyPart(source); r.value(part) != "" && whyUnknownPart(part, true) != "" {
		return r.value(part)
	}
	resolved, bare := &syntax.Word{Parts: r.parts(source.Parts, false)}, outsideQuotes(source)
	if rest, ok := strings.CutPrefix(bare, "~/"); ok && w.Home != "" {
		bare = rest
	}
	if whyUnknown(resolved.Parts, false) != "" || strings.ContainsAny(bare, `~*?[{\`) {
		return someText
	}
	texts, _, ok := w.fields(resolved, at.folder)
	if !ok || len(texts) > 1 {
		return someText
	}
	return exact + value(strings.Join(texts, ""))
}
