package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/bundles"
)

// FileRules has the meaning of authoring.FileRules.
type FileRules struct {
	Forbidden, Exceptions, Exact []string
	ReadOnly, Protected          []string
}

// FileRules takes the folder that relative entries start from.
func (s *Settings) FileRules(folder string) FileRules {
	rules := FileRules{Protected: slices.Clone(hostConfigs)}
	var forbidden []string
	for _, entry := range s.forbiddenDirs {
		if entry.text == secretsEntry {
			forbidden = append(forbidden, strings.Split(bundles.SandboxSecrets, "\n")...)
		} else {
			forbidden = append(forbidden, anchored(entry.text, folder))
		}
	}
	for i, entry := range forbidden {
		switch {
		case entry == "" || entry[0] == '#':
		case entry[0] == '!':
			rules.Exceptions = append(rules.Exceptions, plainGlobs(entry[1:])...)
		case entry[0] == '=':
			rules.Exact = append(rules.Exact, plainGlobs(entry[1:])...)
		case i+1 < len(forbidden) && strings.HasPrefix(forbidden[i+1], "="):
			rules.Forbidden = append(rules.Forbidden, plainGlobs(entry)...)
		default:
			rules.Forbidden = append(rules.Forbidden, plainGlobs(entry)...)
			rules.Exact = append(rules.Exact, plainGlobs(entry)...)
		}
	}
	for _, entry := range s.readOnlyDirs {
		if !strings.HasPrefix(entry.text, "$") && !strings.HasPrefix(entry.text, "!") {
			rules.ReadOnly = append(rules.ReadOnly, plainGlobs(anchored(entry.text, folder))...)
		}
	}
	return rules
}

func anchored(entry, folder string) string {
	if exception, is := strings.CutPrefix(entry, "!"); is {
		return "!" + anchored(exception, folder)
	}
	if isRelative(entry) {
		entry = filepath.Join(folder, entry)
	}
	return strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(entry), "/"), "/**")
}

var (
	// oneCharacter is an escape or a negated class, which sandboxes read in different ways.
	oneCharacter = regexp.MustCompile(`\\.|\[[!^][^\]]*\]`)
	innerBraces  = regexp.MustCompile(`\{[^{}]*\}`)
)

// plainGlobs returns globs with no braces that match all that one does.
func plainGlobs(glob string) (globs []string) {
	glob = oneCharacter.ReplaceAllString(glob, "?")
	at := innerBraces.FindStringIndex(glob)
	if at == nil {
		return []string{glob}
	}
	for choice := range strings.SplitSeq(glob[at[0]+1:at[1]-1], ",") {
		globs = append(globs, plainGlobs(glob[:at[0]]+choice+glob[at[1]:])...)
	}
	return globs
}
