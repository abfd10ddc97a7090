package value_test

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/pdp/internal/value"
)

type sample struct{ cwdKey, URLs, isDir, last value.Value }

func TestRecord(t *testing.T) {
	record, one, two := value.NewRecord[sample](), value.Int(1), value.Int(2)
	if got, want := record.Keys(), []string{"cwd_key", "is_dir", "last", "urls"}; !slices.Equal(got, want) {
		t.Errorf("the keys are %q, want %q", got, want)
	}
	for want, fields := range map[string]*sample{
		`{}`:                     {},
		`{"cwd_key":1,"urls":2}`: {URLs: two, cwdKey: one},
		`{"urls":1,"is_dir":2}`:  {URLs: one, isDir: two},
		`{"cwd_key":1,"last":2}`: {cwdKey: one, last: two},
	} {
		if got := string(record.Object(fields).AppendJSON(nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if n := testing.AllocsPerRun(10, func() { record.Object(&sample{cwdKey: one, URLs: two}) }); n > 1 {
		t.Errorf("an object takes %v allocations", n)
	}
}

func TestRecordRefusesOtherFields(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a field that is a string was accepted")
		}
	}()
	value.NewRecord[struct{ Name string }]()
}
