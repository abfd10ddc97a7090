// Package schema checks a call's arguments against a JSON Schema. It reads no
// file and no URL, and compares numbers exactly.
package schema

import (
	"encoding/json"
	"errors"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Schema is safe for concurrent use.
type Schema struct {
	document value.Value
	compiled *jsonschema.Schema
	lenient  bool

	// References can make a check take exponential time, and the library cannot
	// be cancelled. So a schema that has any counts the steps of one check at a time.
	counts bool
	mu     sync.Mutex
	steps  int
}

const (
	location   = "mem:///schema"
	stepFormat = "interlock-step"
	// A check may take maxSteps, and stepsPerValue for each value in the arguments.
	maxSteps, stepsPerValue = 100_000, 20
)

var errTooCostly = errors.New("the arguments take too long to check against the schema")

// Document returns the schema as it was given. It is undefined for a nil Schema.
func (s *Schema) Document() value.Value {
	if s == nil {
		return value.Value{}
	}
	return s.document
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a reference must stay inside the schema, as #/$defs/name does")
}

func (s *Schema) compile(document any, draft *jsonschema.Draft) (err error) {
	c := jsonschema.NewCompiler()
	c.UseLoader(noLoader{})
	c.DefaultDraft(draft)
	c.AssertFormat()
	c.RegisterFormat(&jsonschema.Format{Name: stepFormat, Validate: func(any) error {
		s.steps--
		if s.steps < 0 {
			panic(errTooCostly)
		}
		return nil
	}})
	if err = c.AddResource(location, document); err == nil {
		s.compiled, err = c.Compile(location)
	}
	return err
}

// Check returns an error that tells the agent what to correct.
func (s *Schema) Check(args value.Value) error {
	err := s.validate(args, false)
	// Many clients send null for an optional argument that they leave out.
	if err == nil || s.lenient && !errors.Is(err, errTooCostly) && s.validate(args, true) == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New(explain(mismatch, "the arguments"))
	}
	return err
}

func (s *Schema) validate(args value.Value, withoutNulls bool) (err error) {
	c := converter{withoutNulls: withoutNulls}
	instance := c.plain(args)
	if s.counts {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.steps = maxSteps + stepsPerValue*c.count
		defer func() {
			if cause := recover(); cause != nil && s.steps >= 0 {
				panic(cause)
			} else if cause != nil {
				err = errTooCostly
			}
		}()
	}
	return s.compiled.Validate(instance)
}

// A converter makes the values that the library takes.
type converter struct {
	withoutNulls bool // as members of objects
	count        int
}

func (c *converter) plain(v value.Value) any {
	c.count++
	switch v.Kind() {
	case value.KindBool:
		return !v.IsFalse()
	case value.KindInt, value.KindDecimal:
		return json.Number(v.AppendJSON(nil))
	case value.KindString:
		return v.Str()
	case value.KindArray:
		array := make([]any, v.Len())
		for i, element := range v.Values() {
			array[i] = c.plain(element)
		}
		return array
	case value.KindObject:
		object := make(map[string]any, v.Len())
		for i, member := range v.Values() {
			if !c.withoutNulls || member.Kind() != value.KindNull {
				object[v.Keys()[i].Str()] = c.plain(member)
			}
		}
		return object
	default:
		return nil
	}
}
