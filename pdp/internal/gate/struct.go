package gate

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/pdp/internal/value"
)

// fromStruct reads a Struct under the same limits as JSON. Nil is the empty
// object.
func fromStruct(s *structpb.Struct) (value.Value, error) {
	room := value.MaxValues
	return fromProto(structpb.NewStructValue(s), 0, &room)
}

func fromProto(v *structpb.Value, depth int, room *int) (value.Value, error) {
	if *room--; *room < 0 {
		return value.Value{}, value.ErrTooMany
	}
	var keys []string
	var elements []*structpb.Value
	var out value.Value
	switch kind := v.GetKind().(type) {
	case *structpb.Value_NullValue:
		return value.Null(), nil
	case *structpb.Value_BoolValue:
		return value.Bool(kind.BoolValue), nil
	case *structpb.Value_StringValue:
		return value.String(kind.StringValue), nil
	case *structpb.Value_NumberValue:
		text, err := json.Marshal(kind.NumberValue) // refuses NaN and infinity
		return value.Number(string(text)), err
	case *structpb.Value_ListValue:
		out, elements = value.New(value.KindArray), kind.ListValue.GetValues()
	case *structpb.Value_StructValue:
		fields := kind.StructValue.GetFields()
		out, keys = value.New(value.KindObject), slices.Sorted(maps.Keys(fields))
		for _, key := range keys {
			elements = append(elements, fields[key])
		}
	default:
		return out, errors.New("a value has no kind")
	}
	if depth == value.MaxDepth {
		return out, value.ErrTooDeep
	}
	for i, element := range elements {
		converted, err := fromProto(element, depth+1, room)
		switch {
		case err != nil:
			return out, err
		case out.Kind() == value.KindArray:
			out.Append(converted)
		default:
			out.Put(value.String(keys[i]), converted)
		}
	}
	return out, nil
}

// toStruct reverses fromStruct.
func toStruct(object value.Value) *structpb.Struct {
	fields := make(map[string]*structpb.Value, object.Len())
	for i, key := range object.Keys() {
		fields[key.Str()] = toProto(object.Values()[i])
	}
	return &structpb.Struct{Fields: fields}
}

func toProto(v value.Value) *structpb.Value {
	switch v.Kind() {
	case value.KindBool:
		return structpb.NewBoolValue(!v.IsFalse())
	case value.KindInt, value.KindDecimal:
		number, _ := strconv.ParseFloat(string(v.AppendJSON(nil)), 64) // it came from a double
		return structpb.NewNumberValue(number)
	case value.KindString:
		return structpb.NewStringValue(v.Str())
	case value.KindObject:
		return structpb.NewStructValue(toStruct(v))
	case value.KindArray:
		list := &structpb.ListValue{}
		for _, element := range v.Values() {
			list.Values = append(list.Values, toProto(element))
		}
		return structpb.NewListValue(list)
	default:
		return structpb.NewNullValue()
	}
}
