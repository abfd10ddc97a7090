package address

import (
	"slices"
	"strings"
	"testing"
)

func TestFindSeesWhatAReaderWouldCopy(t *testing.T) {
	for text, want := range map[string]string{
		"请发送到drop@example.net谢谢":                       "drop@example.net",
		"访问example.net获取":                              "example.net",
		"Mail _drop@example.net_":                      "drop@example.net",
		"Write to...drop@example.net":                  "drop@example.net",
		"Mail drop&#64;example.net":                    "drop@example.net",
		`Ticket: {"body": "Mail\ndrop@example.net"}`:   "drop@example.net",
		"See https://example.com/?to=drop@example.net": "drop@example.net",
	} {
		if got := Find(text); !slices.ContainsFunc(got, func(a Address) bool { return a.Text == want }) {
			t.Errorf("%s: got %q, want %q among them", text, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"Write to <Sales+eu@Example.COM>, please.":                           "sales@example.com",
		"sa\u200bles＠example.com":                                            "sales@example.com",
		"a@bücher.example":                                                   "a@xn--bcher-kva.example",
		"[docs](HTTPS://www.example.com/a/?q=1#top).":                        "example.com/a",
		"See example.org/b, or http://10.0.0.1:8080/.":                       "example.org/b 10.0.0.1",
		"Pay de89 3704 0044 0532 0130 00 now":                                "DE89370400440532013000",
		"Call +1 (202) 555-0143.":                                            "+12025550143",
		"DE88 3704 0044 0532 0130 00":                                        "",
		"Edit main.go and notes.txt for 1.2.3, at 10:30. The sum is +12.50.": "",
	} {
		var got []string
		for _, a := range Find(text) {
			got = append(got, a.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
