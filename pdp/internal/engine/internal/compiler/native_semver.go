package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

type version struct {
	numbers    [3]int64
	preRelease string
}

// versionOf reads the usual forms, such as 1.2.3 and v1.2.3-rc.1.
func versionOf(text string) (v version, ok bool) {
	text = strings.TrimPrefix(text, "v")
	for i := range v.numbers {
		if i > 0 {
			if text, ok = strings.CutPrefix(text, "."); !ok {
				return v, false
			}
		}
		end := leadingDigits(text)
		if end == 0 || end > 18 || end > 1 && text[0] == '0' {
			return v, false
		}
		v.numbers[i], text = value.Number(text[:end]).Int(), text[end:]
	}
	if text == "" {
		return v, true
	}
	v.preRelease, ok = strings.CutPrefix(text, "-")
	for part := range strings.SplitSeq(v.preRelease, ".") {
		ok = ok && part != "" && (part[0] != '0' || len(part) == 1) && !strings.ContainsFunc(part, isNoLetterOrDigit)
	}
	return v, ok
}

func isNoLetterOrDigit(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') }

func isVersion(_ *machine, text string) value.Value {
	if _, ok := versionOf(text); ok || strings.Count(text, ".") < 2 {
		return value.Bool(ok)
	}
	return unsure
}

// compareVersions leaves to OPA two pre-releases of one version.
func compareVersions(_ *machine, first, second string) value.Value {
	a, okA := versionOf(first)
	b, okB := versionOf(second)
	order := slices.Compare(a.numbers[:], b.numbers[:])
	if !okA || !okB || order == 0 && a.preRelease != "" && b.preRelease != "" {
		return unsure
	}
	return value.Int(int64(cmp.Or(order, cmp.Compare(len(b.preRelease), len(a.preRelease)))))
}
