package facts

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
)

// Limits on one glob, or on the globs of one filter.
const (
	maxGlob         = 4096 // bytes
	maxAlternatives = 256
)

var (
	innerBraces = regexp.MustCompile(`\{[^{}]*\}`)
	wildcard    = regexp.MustCompile(`[*?\[\\]|[@+!]\(`)
	// obscure finds what programs read in different ways.
	obscure   = regexp.MustCompile(`[^ -~]|[\[\\(!#{}]`)
	unescaped = strings.NewReplacer(`\`, "", "[", "", "]", "")
)

// alternatives expands the braces in globs. It returns nil past the limits.
func alternatives(globs ...string) (all []string) {
	for steps := 0; len(globs) > 0; steps++ {
		glob := globs[0]
		if steps > 2*maxAlternatives || len(glob) > maxGlob || len(all)+len(globs) > maxAlternatives {
			return nil
		}
		at := innerBraces.FindStringIndex(glob)
		globs = slices.Clip(globs[1:])
		if at == nil {
			all = append(all, glob)
			continue
		}
		for choice := range strings.SplitSeq(glob[at[0]+1:at[1]-1], ",") {
			globs = append(globs, glob[:at[0]]+choice+glob[at[1]:])
		}
	}
	return all
}

// addGlob adds, as searches, the folders that a glob starts from.
func (g *gathering) addGlob(arg *policy.Arg, written string) {
	search := &policy.Arg{Key: arg.Key, Role: policy.Search}
	refuse := func(cause string) {
		g.record(path{Place: disk.Place{Path: clip(written)}, arg: search, err: errors.New(cause)})
	}
	globs := alternatives(filepath.ToSlash(written))
	if globs == nil {
		refuse("it is too long, or its braces have too many alternatives")
	}
	var folders []string
	for _, glob := range globs {
		fixed := glob + "/"
		if at := wildcard.FindStringIndex(glob); at != nil {
			fixed = glob[:at[0]]
		} else if name := filepath.Base(glob); name != ".." && name != "~" { // some tools look for a name at any depth
			fixed = glob
		}
		folder := fixed[:strings.LastIndexByte(fixed, '/')+1]
		if slices.Contains(strings.Split(unescaped.Replace(glob[min(len(folder), len(glob)):]), "/"), "..") {
			refuse("it has .. after a wildcard")
			return
		}
		folders = append(folders, folder)
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		p := g.resolve(search, folder)
		g.items++
		if p.err == nil && g.misread(&p, folder) { // a glob is forwarded as written
			p.err = errors.New("it has .. after a link or a ~")
		} else if p.err == nil {
			// The name of a forbidden file is no secret: any listing shows it.
			p.reveals = slices.ContainsFunc(g.forbiddenBelow(&p), func(h hit) bool { return h.IsFolder && g.selects(globs, &p, h) })
		}
		g.record(p)
	}
}

// filterOut returns the words that a filter lacks to keep a search from the hits.
// As in ripgrep, a word with ! leaves out, and a later word wins.
func (g *gathering) filterOut(filter string, p *path, hits []hit) (lacking []string) {
	var chosen, leftOut []string
	for _, word := range filterWords(filter) {
		if word[0] == '!' {
			leftOut = append(leftOut, word)
		} else {
			chosen, leftOut = append(chosen, word), nil
		}
	}
	globs := alternatives(chosen...)
	for _, h := range hits {
		word := "!" + strings.ReplaceAll(literal(filepath.Base(h.Relative)), " ", "?")
		if !slices.Contains(leftOut, word) && g.selects(globs, p, h) {
			lacking = append(lacking, word)
		}
	}
	return lacking
}

// filterWords splits at spaces, and at commas in a word without braces. It
// returns nil if there may be other kinds of space, on which programs disagree.
func filterWords(filter string) (words []string) {
	if len(filter) > maxGlob || strings.ContainsFunc(filter, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil
	}
	for word := range strings.FieldsSeq(filter) {
		braces := strings.Contains(word, "{") && strings.Contains(word, "}")
		words = append(words, strings.FieldsFunc(word, func(r rune) bool { return r == ',' && !braces })...)
	}
	return words
}

// selects reports whether globs without braces may match a hit, or something in
// it. It goes by the last name alone. No globs at all match everything.
func (g *gathering) selects(globs []string, p *path, h hit) bool {
	if len(globs) == 0 || g.tool.Remote || slices.ContainsFunc(globs, obscure.MatchString) {
		return true
	}
	names, complete := []string{h.Relative}, true
	if h.IsFolder {
		names, complete = g.Disk.Below(filepath.Join(p.Real, h.Relative), MaxItems-g.walked)
		g.walked += len(names)
	}
	return !complete || slices.ContainsFunc(globs, func(glob string) bool {
		last := glob[strings.LastIndexByte(glob, '/')+1:]
		return last == "" || last == "." || slices.ContainsFunc(names, func(name string) bool { return matchesName(last, name) })
	})
}

// matchesName reports whether a glob that is not obscure may match the last name of a path.
func matchesName(glob, path string) bool {
	glob = strings.ToLower(strings.ReplaceAll(glob, "?", "*"))
	matched, _ := filepath.Match(glob, strings.ToLower(filepath.Base(path))) // only * is left to be special
	return matched
}
