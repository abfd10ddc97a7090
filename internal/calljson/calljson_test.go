package calljson

import "testing"

func TestClaimsAndContext(t *testing.T) {
	for line, want := range map[string]string{
		`{"principal":{"id":"a","claims":{"n":9007199254740993}},"context":{"x":0.10}}`: `a{"n":9007199254740993}{"x":0.10}`,
		`{"principal":{"id":"a","claims":null},"context_json":"{}"}`:                    "a{}",
		`{"principal":{"claims":[]}}`:                                                   "claims must be an object",
		`{"context":"prod"}`:                                                            "context must be an object",
		`{"context":{},"context_json":"{}"}`:                                            "context and context_json are both set",
	} {
		r, err := Parse([]byte(line))
		got := r.GetPrincipal().GetId() + r.GetPrincipal().GetClaimsJson() + r.GetContextJson()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}
