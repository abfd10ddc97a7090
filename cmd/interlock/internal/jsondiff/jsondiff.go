// Package jsondiff shows a person how two JSON documents differ.
package jsondiff

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/interlock/interlock/internal/rawjson"
)

// Lines returns a line for each value that is gone, which starts with "-", and for
// each that is new, with "+". Values are whole, and equal ones must be spelled alike.
func Lines(before, after []byte) []string { return compare(nil, "", before, after) }

var plainKey = regexp.MustCompile(`^[\w$-]+$`)

func compare(lines []string, path string, before, after []byte) []string {
	if bytes.Equal(before, after) {
		return lines
	}
	was, is := members(before), members(after)
	if was == nil || is == nil {
		if path != "" {
			path = path[1:] + ": "
		}
		if before != nil {
			lines = append(lines, "- "+path+string(before))
		}
		if after != nil {
			lines = append(lines, "+ "+path+string(after))
		}
		return lines
	}
	both := maps.Clone(was)
	maps.Copy(both, is)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		step := key
		if !plainKey.MatchString(key) {
			step = strconv.Quote(key)
		}
		lines = compare(lines, path+"."+step, was[key], is[key])
	}
	return lines
}

// members returns nil for anything but an object with distinct keys.
func members(text []byte) map[string][]byte {
	object, err := rawjson.ParseObject(text)
	all := map[string][]byte{}
	for _, member := range object {
		all[member.Name] = member.Value
	}
	if err != nil || len(all) != len(object) {
		return nil
	}
	return all
}
