package compiler

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/value"
)

func list(source string, more ...value.Value) []value.Value {
	return append(value.FromTerm(ast.MustParseTerm("["+source+"]")).Values(), more...)
}

var (
	third = value.Over(value.Int(1), value.Int(3)) // has no digits until they are asked for

	anyOperands = list(`null, true, false, 0, 1, -7, 1.0, 2.5, 1e2, 2147483647, -2147483649, 9223372036854775807, 9223372036854775808,
		"", "a", "ab", " É ", "a.b", "%s", "%d", "%v%v", "%%", "%", "%5s", "^a", "a*", "(",
		[], ["a"], ["a", "b"], [1], [1.0], ["."], ["a", 1], [["a"]], {}, {"a": 1}, {"a": {"b": false}}, {1: "a"}, set(), {"a"}, {"b", "a"}, {1}`, third)
	// laterOperands is for a third or a fourth.
	laterOperands = list(`null, 1, "a", "a.b", {"a": 1}`)

	numbers = list(`0, -0, 0.0, -0.0, 1, -1, 2, 8, 10, 16, 1.0, 10.0, 0.1, 0.5, -0.5, 1.5, -2.5, 19.99, 1e-7, 1e-30, 1e9, 1E18, 1e19, 1234567.5, 4294967296,
		9007199254740993, 9223372036854775807, -9223372036854775807, -9223372036854775808, 9223372036854775807.5, 0.49999999999999999999, 5.00000000000000000001`,
		third, value.Number("007"), value.Number("+1"), value.Number(".5"), value.Number("1."))
	counts = list(`-9223372036854775808, -2, -1, 0, 1, 2, 3, 100, 9223372036854775807, 1.0, 1.5`)
	texts  = list(`"", " ", "a", "aa", "aaa", "A", "@[az]{AZ}", "Mixed Case, LONGER than a word@Z[", "longer than a word É", "é", "éaé", "İ", "ß", " \ta\n", "a,b,,c", ",", "\ufffd"`,
		value.String("a\xffb"), value.String("\xc3"), value.String(strings.Repeat("aB,", 1500)))
	amounts = slices.Concat(texts, list(`"0", "00", "1", "-1", "+1", "007", "1.", ".5", "1.50", "0.0", "1e3", "1_0", "0x10", "inf", "999999999999999999", "99999999999999999999",
		"0m", "1m", "250m", "1000m", "1500m", "99999999m", "100000000m", "999999999999999m", "1.5m", "1M", "1mi", "1MI", "1mb", "8191Pi", "8192Pi", "1B", "1k", "1K", "1kb", "1KB", "1Ki", "1KiB", "1kIb", "1.5Gi", "0.1G", "1.001k", "0.0000001Ki", "2.3M", "7T", "9999Pi", "1E", "1Ei", "1b", "1i", "1kk", "1kbb", "1 k", "Gi", "\"1k\"", "1\u212a"`))
	lists = list(`[], [1, 2, 3], [3, 1.0, 1, 3.0], [1, 1.0], [0.1, 0.2, 0.3], [0.3, 0.2, 0.1], {0.3, 0.2, 0.1, 1000.7}, [1.5, -1.5], [-0], [9223372036854775807, 1, -5],
		[9007199254740993, 0.5], [1e30, 1], [1, "a"], ["b", "a", ""], {"b", "a", ""}, [null], [[2], [1, 2], [1], {"a": 2}, {"a": 1, "b": 0}, {1}, set(), true],
		[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14.0, 14, 1.0, 2]`, value.Array(third, third, third))
	sets = list(`set(), {1}, {1.0}, {1, 2}, {2.0, 1.0}, {1.0, 2, 3}, {"a", 1}, {[1]}, {[1.0], {"a": 1}}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
		{1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, "a"}, {set()}, {{1, 2}, {2.0, 3}}, {{2.0}, {1, 2}, {2, 3, 4}}, {{1}, 1}, {{"a"}}`)
	objects = list(`{}, {"a": 1}, {"a": 1.0}, {"a": 2, "b": null}, {"b": [1, {"a": 3}], "a": {"b": 1}}, {"a": {"b": 1.0}}, {"a": {"c": 2}}, {"a": {}}, {"a": {"b", "c"}}, {1: 1}, {1.0: 2},
		{"a": ["b"], "b": {"c", "a", "z"}, "c": null, "d": ["a"]}, {"a": [1], 1: ["a"]}, {"a": {"b": 0}, "b": "c"},
		{"a": 0, "b": 0, "c": 0, "d": 0, "e": 0, "f": 0, "g": 0, "h": 0, "i": 0, "j": 0, "k": 0, "l": 0, "m": 0}`)
	paths = list(`"a", 1, 1.0, [], ["a"], ["a", "b"], ["a", "b", "c"], ["b", 1, "a"], ["b", 1.0], ["b", -1], ["b", "1"], ["b", 2], [1], ["z", []], {"a", "d"}, {"a": 0}, set()`)

	formats = list(`"", "x", "%v", "%s", "%d", "%q", "%x", "%t", "%f", "%.2f", "%5.1f", "%02d", "%-3d", "%+v", "%#v", "%e", "%g", "%c", "%w", "%z", "%T", "%.2s", "%.f", "%100d",
		"%[1]v", "%*d", "%", "%5", "%.", "%%", "%5%", "%é", "100%% %v", "é%vé%v", "%v%"`)
	shown = slices.Concat(numbers, texts, lists, sets, objects, list(`null, true, 1e21, 1e400, 100000000000000000000, "\"<\u007f>&\u2028"`))

	documents = list(`"", "1", " 1 ", "1 2", "1.50", "-0", "1e1000", "1e1001", "nul", "[1,]", "{\"b\":[true,null],\"a\":\"\\u00e9\\n\"}", "{\"a\":1,\"a\":2}", "\"\\ud800\"", "\"é\"",
		"YQ==", "YQ", "YQ==\n", "Y Q==", "/+8=", "_-8="`, value.String("\"\xff\""), value.String(strings.Repeat("[", 200)+strings.Repeat("]", 200)))

	dates = list(`"", "2026-02-28", "2026-02-30", "2026-03-29T01:30:00Z", "2026-03-29T01:30:00.123456789+02:00", "2026-03-29t01:30:00z", "2026-03-29T1:30:00Z", "1600-01-01T00:00:00Z",
		"1677-09-22T00:00:00Z", "2262-04-11T23:47:16Z", "2262-04-12T00:00:00Z", "02 Jan 06 15:04 MST", "0", "1h30m", "-1.5h", "1d", "1w2h", "10", "9999999h", "1µs"`)
	layouts = list(`"", "2006-01-02", "RFC3339", "RFC822", "02 Jan 06 15:04 MST", "Jan 2", "2006-01-02T15:04:05Z07:00"`)
	times   = list(`0, -1, 1774747800000000000, 1769817600000000000, 9223372036854775807, -9223372036854775808, 1e18, 1.5, [], [0], [0, ""], [0, "UTC"], [0, "Local"], [0, 1], [0, "Nowhere"], ["0", "UTC"],
		[1774747800000000000, "Europe/Berlin"], [1774747800123000000, "Asia/Kolkata", ""], [0, "UTC", "RFC822"], [0, "America/New_York", "2006-01-02 15:04 MST"], [0, "UTC", 1], [0, "UTC", "Mon", 1], {0, "UTC"}`)
	// moments are at the ends of months, in a leap year too, and around the clocks' going back in Berlin.
	moments = list(`1706745599000000000, 1709164800000000000, 1709251200500000000, 1735689599000000000, 1738281600000000000, 1740787200000000000,
		[1792889400000000000, "Europe/Berlin"], [1792890600000000000, "Europe/Berlin"], [1709251200000000000, "America/New_York"]`)
	periods = list(`0, 1, -13, 300, 4294967296, 1.0`)

	networks = list(`"10.0.0.0/8", "10.1.2.3/8", "10.1.0.0/16", "10.1.2.3/32", "11.0.0.0/7", "0.0.0.0/0", "10.0.0.0/08", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/+8", "010.0.0.0/8", "10.0.256.0/24",
		"10.1.2.3", "11.0.0.0", "10.1.2", "::/0", "::/80", "::1", "::ffff:10.1.2.3", "::ffff:10.0.0.0/104", "::ffff:0:0/90", "::fffe:0:0/95", "2001:db8::/32", "2001:DB8:1::1/48", "2001:db8::1",
		"fe80::1%eth0", "fe80::%eth0/64", "fe80::/10", ""`)
	versions = list(`"1.2.3", "v1.2.3", "vv1.2.3", "1.2.4", "1.10.0", "0.0.0", "01.2.3", "1.2", "1.2.3.4", "1..3", "1.2.3-", "1.2.3-rc.1", "1.2.3-rc.10", "1.2.3-a", "1.2.3-01", "1.2.3-0", "1.2.3-0a",
		"1.2.3-a..b", "1.2.3-A-b", "1.2.3+5", "1.2.3-é", "1.2-a.b", "99999999999999999999.0.0", "latest", ""`)

	expressions = list(`"", "a", "a*", "^a", "(a)|(b)", "\\b", "\\ba+\\b", "[^a]", "(?i)é", "(?P<n>.),", "(", "a{2}$"`)
	globs       = list(`"", "*", "**", "a*", "*,c", "a,**", "?", "[a-é]*", "{a,é}*", "[", "{"`)
)

// awkward holds, for some built-ins, the choices for each operand.
var awkward = []struct {
	names   string
	choices [][]value.Value
}{
	{"equal neq lt lte gt gte plus minus mul div rem abs round floor ceil to_number format_int", [][]value.Value{numbers, numbers}},
	{"numbers.range", [][]value.Value{list(`-1, 0, 3, 600, 1.0`), list(`0, 2, 3, 700, 5000, 2.5`)}},
	{"to_number units.parse_bytes units.parse", [][]value.Value{amounts}},
	{"startswith endswith contains trim trim_left trim_right trim_prefix trim_suffix trim_space lower upper split indexof indexof_n strings.count count", [][]value.Value{texts, texts}},
	{"replace", [][]value.Value{texts, texts, texts[:4]}},
	{"strings.replace_n", [][]value.Value{slices.Concat(objects, list(`{"a": "b"}, {"aa": "", "a": "x"}, {"b": "a", "a": "b", ",": "<long>"}, {"": "x"}, {"é": "e", "\ufffd": "?"}, {"A": "", "a,": ","}`)), texts}},
	{"urlquery.encode urlquery.decode", [][]value.Value{slices.Concat(texts, list(`"a+b%20c", "%", "%zz", "%ff", "%C3%A9&x=/"`))}},
	{"object.union_n", [][]value.Value{slices.Concat(lists, pairsOf(objects), list(`[{"a": {"b": 2}}, {"a": 4}, {"a": {"c": 3}}], [{"a": {"b": 2}}, {"b": 1}, {"a": 4}]`))}},
	{"time.diff", [][]value.Value{slices.Concat(times, moments), slices.Concat(times, moments)}},
	{"substring", [][]value.Value{texts, counts, counts}},
	{"concat strings.any_prefix_match strings.any_suffix_match", [][]value.Value{texts, lists}},
	{"sprintf", [][]value.Value{formats, slices.Concat(lists, inArrays(shown))}},
	{"internal.template_string", [][]value.Value{slices.Concat(lists, inArrays(shown))}},
	{"json.marshal walk type_name", [][]value.Value{shown}},
	{"json.unmarshal json.is_valid base64.decode base64.encode crypto.sha256", [][]value.Value{documents}},
	{"sum max min sort array.concat array.reverse array.flatten lt equal", [][]value.Value{lists, lists}},
	{"array.slice", [][]value.Value{lists[:3], counts, counts}},
	{"internal.member_2", [][]value.Value{numbers, slices.Concat(lists, sets, objects)}},
	{"internal.member_3", [][]value.Value{paths, anyOperands, objects}},
	{"and or minus union intersection object.subset lt equal", [][]value.Value{sets, sets}},
	{"object.union object.keys object.subset lt equal", [][]value.Value{objects, objects}},
	{"object.get object.filter object.remove graph.reachable", [][]value.Value{objects, paths, laterOperands}},
	{"time.parse_rfc3339_ns time.parse_duration_ns", [][]value.Value{dates}},
	{"time.parse_ns", [][]value.Value{layouts, dates}},
	{"time.date time.clock time.weekday time.format time.add_date", [][]value.Value{times, periods, periods, periods}},
	{"net.cidr_is_valid net.cidr_contains net.cidr_intersects", [][]value.Value{networks, networks}},
	{"semver.is_valid semver.compare", [][]value.Value{versions, versions}},
	{"regex.match re_match regex.split regex.find_n regex.find_all_string_submatch_n", [][]value.Value{expressions, texts, counts[2:6]}},
	{"regex.replace", [][]value.Value{texts, expressions, list(`"", "x", "<$1>", "${n}$0$$"`)}},
	{"glob.match", [][]value.Value{globs, list(`null, [], [","], [",", "é"], ["ab"], {","}`), texts}},
}

func inArrays(values []value.Value) (arrays []value.Value) {
	for _, v := range values {
		arrays = append(arrays, value.Array(v))
	}
	return arrays
}

func pairsOf(values []value.Value) (pairs []value.Value) {
	combine(nil, [][]value.Value{values, values}, func(pair []value.Value) { pairs = append(pairs, value.Array(pair...)) })
	return pairs
}

// operandsFor returns some lists of the choices for each operand.
func operandsFor(name string, arity int) [][][]value.Value {
	all := [][][]value.Value{[][]value.Value{anyOperands, anyOperands, laterOperands, laterOperands[:2]}[:arity]}
	if name == "numbers.range" { // OPA would count to the large ones
		small := slices.Concat(anyOperands[:5], anyOperands[6:9], anyOperands[13:])
		all[0] = [][]value.Value{small, small}
	}
	for _, group := range awkward {
		if slices.Contains(strings.Fields(group.names), name) {
			all = append(all, group.choices[:arity])
		}
	}
	return all
}
