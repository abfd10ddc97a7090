package schema

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/value"
)

// What schemas mean to the rules is tested in pdp/testdata/schemas.txtar.

var compilers = map[string]func(value.Value) (*Schema, error){"strict": Strict, "lenient": Lenient}

func check(t *testing.T, compile func(value.Value) (*Schema, error), schema, args string) error {
	t.Helper()
	document, errSchema := value.ParseJSON(schema)
	instance, errArgs := value.ParseJSON(args)
	if err := errors.Join(errSchema, errArgs); err != nil {
		t.Fatal(err)
	}
	s, err := compile(document)
	if err != nil {
		t.Fatal(err)
	}
	return s.Check(instance)
}

func TestMessages(t *testing.T) {
	for _, c := range [][3]string{
		{`{"maximum": 9007199254740992}`, `9007199254740993`, "a must be at most 9007199254740992"},
		{`{"const": 9007199254740993}`, `9007199254740992`, "a must be 9007199254740993"},
		{`{"multipleOf": 0.01}`, `19.99`, "<nil>"},
		{`{"multipleOf": 0.01}`, `19.999`, "a must be a multiple of 0.01"},
		{`{"type": "integer"}`, `1.0`, "<nil>"},
		{`{"maxLength": 2}`, `"你好"`, "<nil>"},
		{`{"anyOf": [{"type": "string"}, {"type": "array"}]}`, `1`, "a must be of type array, not number, or a must be of type string, not number"},
		{`{"additionalProperties": false}`, `{"c": 1, "b": 1}`, "a must not have b, c"},
		{`{"items": {"pattern": "^a"}}`, `["a", "secret"]`, "a.1 must match ^a"},
		{`{"items": false}`, `[1, 2, 3, 4, 5, 6, 7]`, "a.0 must be left out; a.1 must be left out; a.2 must be left out; a.3 must be left out; a.4 must be left out; and 2 more"},
	} {
		for name, compile := range compilers {
			if got := fmt.Sprint(check(t, compile, `{"properties": {"a": `+c[0]+`}}`, `{"a": `+c[1]+`}`)); got != c[2] {
				t.Errorf("%s, %s on %s: got %s", name, c[0], c[1], got)
			}
		}
	}
}

func TestReferencesCannotMakeACheckEndless(t *testing.T) {
	const doubling = `{"properties": {"a": {"allOf": [{"$ref": "#"}, {"$ref": "#"}]}}}`
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for name, compile := range compilers {
		if err := check(t, compile, doubling, nested(100)); !errors.Is(err, errTooCostly) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := check(t, compile, doubling, nested(10)); err != nil {
			t.Errorf("%s, ten deep: %v", name, err)
		}
		if err := check(t, compile, `{"items": {"$ref": "#"}}`, "["+strings.Repeat("1,", 60_000)+"1]"); err != nil {
			t.Errorf("%s, a long array: %v", name, err)
		}
	}
}

// FuzzLenient checks that mending a schema never refuses what the schema as
// written accepts.
func FuzzLenient(f *testing.F) {
	f.Add(`{"required":["a"],"properties":{"a":{"oneOf":[{"format":"date"},{"type":"string","default":1}]}}}`, `{"a":"x"}`)
	f.Add(`{"not":{"pattern":"a"},"if":{"enum":[1]},"then":false,"$defs":{"a":{"items":{"$ref":"#/$defs/a"}}}}`, `{"b":[null]}`)
	f.Add(`{"properties":{"a":{"type":"string","nullable":true,"enum":[{}],"exclusiveMinimum":true}},"patternProperties":{"(?!":{}}}`, `{}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		document, errSchema := value.ParseJSON(schema)
		instance, errArgs := value.ParseJSON(args)
		if errSchema != nil || errArgs != nil || document.Kind() != value.KindObject {
			return
		}
		lenient, err := Lenient(document)
		if err != nil {
			return
		}
		mismatch := lenient.Check(instance)
		if strict, err := Strict(document); err == nil && mismatch != nil && strict.Check(instance) == nil {
			t.Fatalf("only the lenient schema says %v", mismatch)
		}
	})
}
