package admin

import "testing"

func TestATextIsSavedInItsFilesForm(t *testing.T) {
	for old, want := range map[string]string{
		"":                     "é\n",
		"a\r\nb\nc\n":          "é\n",
		"a\r\nb\r\nc\n":        "é\r\n",
		"\xef\xbb\xbfa\n":      "\xef\xbb\xbfé\n",
		"\xff\xfe\r\x00\n\x00": "\xff\xfe\xe9\x00\r\x00\n\x00",
		"\xfe\xff\x00\n":       "\xfe\xff\x00\xe9\x00\n",
	} {
		if got := formOf([]byte(old)).apply("é\n"); got != want {
			t.Errorf("after %q: got %q, want %q", old, got, want)
		}
	}
}
