package calljson

import "testing"

func TestFormatWritesWhatParseHasRead(t *testing.T) {
	for _, line := range []string{
		`{"tool":"a","args":{"n":9007199254740993},"principal":{"id":"b","claims":{"n":1.50}},"host_tool":true,"context":{}}`,
		`{"tool":"a","args_json":"{\"cut…"}`,
	} {
		request, err := Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Format(request); err != nil || string(got) != line {
			t.Errorf("got %s, %v, want %s", got, err, line)
		}
	}
}
