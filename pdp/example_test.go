package pdp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func Example() {
	p, err := pdp.OpenDefault(pdp.WithMemoryState()) // or pdp.Open("rules.yaml")
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	for _, call := range []*pb.DecideRequest{
		{Tool: "read_file", ArgsJson: `{"path": "README.md"}`},
		{Tool: "read_file", ArgsJson: `{"path": ".env"}`},
		{Tool: "fetch", ArgsJson: `{"url": "https://example.com/"}`},
	} {
		decision, err := p.Decide(context.Background(), call)
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Println(decision.Effect, decision.Rule)
	}
	// Output:
	// allow tool.auto
	// deny path.forbidden
	// ask http.host
}
