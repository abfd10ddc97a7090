package calljson

import (
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/interlock/interlock/internal/rawjson"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Format returns a call as one line that [Parse] reads.
func Format(request *pb.DecideRequest) ([]byte, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(request)
	if err != nil {
		return nil, err
	}
	object, err := rawjson.ParseObject(text)
	if err != nil {
		return nil, err
	}
	if object.Get("principal") != nil {
		object = object.With("principal", plain(object.Inner("principal"), "claims").JSON())
	}
	line := plain(object, "args", "result", "context").JSON()
	err = line.Compact()
	return line, err
}

// plain is the reverse of [exact]. What is no JSON object stays a text.
func plain(object rawjson.Object, names ...string) rawjson.Object {
	for i, member := range object {
		text, _ := rawjson.Text(member.Value)
		for _, name := range names {
			if value := rawjson.Value(text); member.Name == name+"_json" && value.Kind() == '{' && value.IsValid() {
				object[i] = rawjson.Object{}.With(name, value)[0]
			}
		}
	}
	return object
}
