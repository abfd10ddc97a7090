package catalog_test

import (
	"fmt"
	"testing"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestCallersThatShareASlotKeepTheirOwnLists(t *testing.T) {
	g := open(t, "tools: {deploy: {requires: {roles: [ops]}}}")
	for i := range 160 {
		caller := &pb.Principal{Id: fmt.Sprint(i / 4), Roles: []string{[]string{"ops", "dev"}[i%2]}}
		list, err := g.Catalog.FilterTools(t.Context(), &pb.FilterToolsRequest{Tools: []*pb.Tool{{Name: "deploy"}}, Principal: caller})
		if err != nil || list.Tools[0].Visible != (i%2 == 0) {
			t.Fatalf("%v: got %v, %v", caller, list, err)
		}
	}
}
