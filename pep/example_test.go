package pep_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
)

func ExampleGuard_Check() {
	policy, err := pdp.OpenDefault()
	if err != nil {
		log.Fatal(err)
	}
	defer policy.Close()
	guard := pep.New(policy, pep.WithRoot("/srv/project"))

	for _, args := range []string{`{"path":"notes.txt"}`, `{"path":".env"}`} {
		d := guard.Check(context.Background(), pep.Call{Tool: "read_file", Args: json.RawMessage(args)})
		if d.Allowed {
			fmt.Printf("run it with %s\n", d.Args)
		} else {
			fmt.Println("refused by", d.Rule) // and tell the agent d.Message
		}
	}
	// Output:
	// run it with {"path":"/srv/project/notes.txt"}
	// refused by path.forbidden
}

// Dial succeeds while the decision point is down, and calls are denied until it is up.
func ExampleDial() {
	client, err := pep.Dial("unix://testdata/absent.sock")
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	d := pep.New(client).Check(context.Background(), pep.Call{Tool: "read_file"})
	fmt.Println(d.Effect, d.Rule)
	// Output: deny pdp.unavailable
}
