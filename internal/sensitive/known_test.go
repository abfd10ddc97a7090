package sensitive_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/sensitive"
)

func knowing(secrets ...string) *sensitive.Scanner {
	known := []*sensitive.Values{sensitive.NewValues(secrets)}
	return &sensitive.Scanner{Mask: []string{sensitive.Secret}, Known: func() []*sensitive.Values { return known }}
}

func TestKnownValuesAreMaskedInAnyEncoding(t *testing.T) {
	for _, secret := range []string{"Xk29sLq8", "p@ss w/rd+4?é\"&~", random} {
		s := knowing(secret, "another1value")
		forms := []string{secret, url.QueryEscape(secret), url.PathEscape(secret), secret[:3] + "\x1b[1m" + secret[3:]}
		for pad := range 80 {
			plain := []byte(strings.Repeat("x", pad) + secret + " and some more")
			encoded := base64.StdEncoding.EncodeToString(plain)
			forms = append(forms, encoded, url.QueryEscape(encoded), base64.RawURLEncoding.EncodeToString(plain))
			if len(encoded) > 76 {
				forms = append(forms, encoded[:76]+"\r\n"+encoded[76:])
			}
		}
		for i, form := range forms {
			before := strings.Repeat(".", i%7) + " a="
			text, want := before+form+" z", before+hidden+" z"
			if got := s.Text(text); got.Masked != want || len(got.Findings) != 1 || got.Findings[0].Count != 1 {
				t.Errorf("%q became %v", text, got)
			}
			document := `{"text":` + quote(`[`+quote(text)+`]`) + `}`
			if got, want := scan(t, s, document).Masked, `{"text":`+quote(`[`+quote(want)+`]`)+`}`; got != want {
				t.Errorf(" got %s\nwant %s", got, want)
			}
			if got := s.Known()[0].In(document); !slices.Equal(got, []string{secret}) {
				t.Errorf("%q are in %s", got, document)
			}
		}
	}
}

func TestKnownValuesAreMaskedWhenCutShort(t *testing.T) {
	const secret = "acme-live-v2-9f8e7d6c5b4a39281706f5e4d3c2b1a0"
	s := knowing(secret, "Warehouse2031-of-the-north")
	for text, want := range map[string]string{
		"'" + secret[:24] + "[13 chars]' != 'x'":       "'" + hidden + "[13 chars]' != 'x'",
		"'" + secret[:12] + "..." + secret[32:] + "'":  "'" + secret[:12] + "..." + hidden + "'",
		"a " + secret[:len(secret)-1] + "\n":           "a " + hidden + "\n",
		secret[1:]:                                     hidden,
		"keys start with acme-live-v2-...":             "",
		"a sibling is " + secret[:24] + "zzz":          "",
		"a commit is 77" + secret[30:]:                 "",
		"Warehouse2031 is the project, Warehouse2031-": "",
	} {
		if got := s.Text(text); got.Masked != want && (want != "" || len(got.Findings) > 0) {
			t.Errorf("%q became %v", text, got)
		}
		if got := s.Known()[0].In(text); (len(got) > 0) != (want != "") {
			t.Errorf("%q are in %q", got, text)
		}
	}
}

func TestShortAndCommonValuesAreNotKnown(t *testing.T) {
	common := []string{"hunter2", "postgres", "Password123", "my_project_dev", "development", "12345678", "${DB_PASSWORD}", "2031-03-09", "PRODUCTION"}
	if values := sensitive.NewValues(common); values != nil {
		t.Errorf("%q are known", values.All())
	}
}

func TestValuesDoNotPrint(t *testing.T) {
	values := sensitive.NewValues([]string{random})
	if printed := fmt.Sprintf("%v %+v %#v", values, values, values); strings.Contains(printed, random[:8]) {
		t.Error("a secret is printed")
	}
}

func TestSecretsInFiles(t *testing.T) {
	line := strings.Repeat(random, 2)[:64]
	env := "# the shop\nNODE_ENV=production\nREGION=eu-west-1\nAPP_URL=https://shop1.example.com\nMODEL=gpt-4o-mini-2024-07-18\n" +
		"AMI=ami-0c55b159cbfafe1f0\nLLM=Qwen2-72B-Instruct-GPTQ-Int4\nCONTRACT=0x71C7656EC7ab88b098defB751B7401B5f6d8976F\nCLIENT_ID=" + random[:20] + "\nNEXT_PUBLIC_MAPS=" + random[1:21] + "\n\nDB_PASSWORD='Xk29 sLq8'\nDATABASE_URL=postgres://app:Zq7v%40K2mX@db/shop\n" +
		"export TWILIO=\"" + random[2:22] + "\" # rotate\n"
	inEnv := []string{"Xk29 sLq8", "Zq7v%40K2mX", "Zq7v@K2mX", random[2:22]}
	for content, want := range map[string][]string{
		env: inEnv, "\uFEFF" + strings.ReplaceAll(env, "\n", "\r\n"): inEnv, "\xff\xfe" + strings.Join(strings.Split(env, ""), "\x00") + "\x00": inEnv,
		"Zq7vK2mXp9\n": {"Zq7vK2mXp9"}, `{"client_id":"shop1234a","client_secret":"` + random + `"}`: {random}, "Some notes from 2031.": nil,
		"-----BEGIN PRIVATE " + "KEY-----\n" + line + "\n" + line[1:] + "\n-----END PRIVATE " + "KEY-----\n": {line, line[1:]},
	} {
		slices.Sort(want)
		if got := sensitive.NewValues(sensitive.SecretsInFile([]byte(content))).All(); !slices.Equal(got, want) {
			t.Errorf("%q has %q, not %q", content, got, want)
		}
	}
}

func TestWriterMasksAcrossWrites(t *testing.T) {
	line := strings.Repeat(random, 2)[:64]
	text := "starting\nkey Zq7vK2mXp9 loaded\n-----BEGIN PRIVATE " + "KEY-----\n" + line + "\n" + line + "\n" + strings.Repeat("ready\n", 1000) + "password=Xk29sLq8"
	for _, size := range []int{1, 7, 4096} {
		var out strings.Builder
		w := sensitive.NewWriter(&out, knowing("Zq7vK2mXp9"))
		for piece := range slices.Chunk([]byte(text), size) {
			if _, err := w.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		got := out.String()
		if strings.Contains(got, "q7Lm") || !strings.HasPrefix(got, "starting\nkey "+hidden+" loaded\n") ||
			!strings.HasSuffix(got, "\n"+strings.Repeat("ready\n", 1000)+"password="+hidden) {
			t.Errorf("in pieces of %d: %.300q", size, got)
		}
	}
}
