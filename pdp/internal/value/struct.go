package value

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"
)

// FromStruct reads a Struct under the same limits as JSON. Nil is the empty
// object.
func FromStruct(s *structpb.Struct) (Value, error) {
	room := MaxValues
	return fromProto(structpb.NewStructValue(s), 0, &room)
}

func fromProto(v *structpb.Value, depth int, room *int) (Value, error) {
	*room--
	if *room < 0 {
		return Value{}, ErrTooMany
	}
	var keys []string
	var elements []*structpb.Value
	var out Value
	switch kind := v.GetKind().(type) {
	case *structpb.Value_NullValue:
		return Null(), nil
	case *structpb.Value_BoolValue:
		return Bool(kind.BoolValue), nil
	case *structpb.Value_StringValue:
		return String(kind.StringValue), nil
	case *structpb.Value_NumberValue:
		text, err := json.Marshal(kind.NumberValue) // refuses NaN and infinity
		return Number(string(text)), err
	case *structpb.Value_ListValue:
		out, elements = New(KindArray), kind.ListValue.GetValues()
	case *structpb.Value_StructValue:
		fields := kind.StructValue.GetFields()
		out, keys = New(KindObject), slices.Sorted(maps.Keys(fields))
		for _, key := range keys {
			elements = append(elements, fields[key])
		}
	default:
		return out, errors.New("a value has no kind")
	}
	if depth == MaxDepth {
		return out, ErrTooDeep
	}
	for i, element := range elements {
		converted, err := fromProto(element, depth+1, room)
		switch {
		case err != nil:
			return out, err
		case out.Kind() == KindArray:
			out.Append(converted)
		default:
			out.Put(String(keys[i]), converted)
		}
	}
	return out, nil
}

// ToStruct reverses FromStruct.
func ToStruct(object Value) *structpb.Struct {
	fields := make(map[string]*structpb.Value, object.Len())
	for i, key := range object.Keys() {
		fields[key.Str()] = toProto(object.Values()[i])
	}
	return &structpb.Struct{Fields: fields}
}

func toProto(v Value) *structpb.Value {
	switch v.Kind() {
	case KindBool:
		return structpb.NewBoolValue(!v.IsFalse())
	case KindInt, KindDecimal:
		number, _ := strconv.ParseFloat(string(v.AppendJSON(nil)), 64) // it came from a double
		return structpb.NewNumberValue(number)
	case KindString:
		return structpb.NewStringValue(v.Str())
	case KindObject:
		return structpb.NewStructValue(ToStruct(v))
	case KindArray:
		list := &structpb.ListValue{}
		for _, element := range v.Values() {
			list.Values = append(list.Values, toProto(element))
		}
		return structpb.NewListValue(list)
	default:
		return structpb.NewNullValue()
	}
}
