package authoring_test

import (
	"context"
	"fmt"
	"log"

	"github.com/interlock/interlock/pdp/authoring"
)

func ExampleCheck() {
	tools := authoring.ToolList{JSON: []byte(`[{"name": "launch"}]`)}
	problems, err := authoring.Check("../../bundles/default", "", tools)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(problems[0].Message)
	// Output: the tool "launch" has no entry, so each call asks
}

func ExampleTest() {
	report, err := authoring.Test(context.Background(), "../../bundles/pipeline", authoring.TestOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Count("fail"), "failed")
	// Output: 0 failed
}
