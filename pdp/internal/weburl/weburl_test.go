package weburl_test

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/weburl"
)

func TestParse(t *testing.T) {
	for raw, want := range map[string]weburl.URL{
		"https://example.com":                   {"https", "example.com", 443},
		"HTTP://Example.COM.:8080/A":            {"http", "example.com", 8080},
		"https://example.com:/":                 {"https", "example.com", 443},
		"https://example.com?a=b@c":             {"https", "example.com", 443},
		`https://example.com/a b\c/é@d`:         {"https", "example.com", 443},
		"https://a.example:443@example.com":     {"https", "example.com", 443},
		"https://me%40home:p!w@example.com":     {"https", "example.com", 443},
		"https://my_host.r3---sn.example":       {"https", "my_host.r3---sn.example", 443},
		"https://3m.example":                    {"https", "3m.example", 443},
		"https://Bücher.example":                {"https", "xn--bcher-kva.example", 443},
		"https://bu\u0308cher.example":          {"https", "xn--bcher-kva.example", 443},
		"https://\uff45xample\u3002com":         {"https", "example.com", 443},
		"http://192.0.2.1":                      {"http", "192.0.2.1", 80},
		"http://[2001:DB8:0::1]:81":             {"http", "[2001:db8::1]", 81},
		"view-source:https://example.com":       {Scheme: "view-source"},
		"DATA:text/plain,https://a.example.com": {Scheme: "data"},
	} {
		if got, err := weburl.Parse(raw); err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v; want %v", raw, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for cause, urls := range map[string][]string{
		"scheme":         {"", "example.com", "//example.com", " https://example.com", "://example.com"},
		"control":        {"https://example.com/\r\nHost: a", "ht\ttps://example.com", "https://example.com\x00"},
		"no //":          {"https:example.com", "https:/example.com", `https:\\example.com`},
		"user name":      {`https://a.example\@example.com`, "https://a.example;@example.com", "https://a b@example.com"},
		"port":           {"https://example.com:0", "https://example.com:65536", "https://example.com:+443", "https://example.com:443a"},
		"different ways": {"https://faß.example", "http://3221225985", "http://0xc0000201", "http://192.0.513", "http://192.0.2.01"},
		"valid host": {
			"https://", "https:///example.com", "https://a@b@example.com", "https://ex%61mple.com", "https://example.com ",
			`https://a.example\.example.com`, "https://a.example\uff0f.example.com", "https://.example.com", "https://example.com..",
			"https://example.com:1:2", "http://[::1", "http://[192.0.2.1]", "http://[fe80::1%25eth0]", "https://" + strings.Repeat("a", 2000),
		},
	} {
		for _, raw := range urls {
			if got, err := weburl.Parse(raw); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("Parse(%.80q) = %v, %v; want an error with %q", raw, got, err, cause)
			}
		}
	}
}
