package adapter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
)

func TestResultIsWithheldOnceItsWantedArgumentsAreForgotten(t *testing.T) {
	var calls tasks.Calls
	calls.Add("wanted", tasks.Call{Tool: "a", Decision: "d1", Args: []byte("{}"), WantsArgs: true})
	calls.Add("unwanted", tasks.Call{Tool: "b", Decision: "d2", Args: []byte("{}")})
	large := make([]byte, tasks.KeptArgs)
	for n := range 3 {
		calls.Add(fmt.Sprint(n), tasks.Call{Decision: fmt.Sprint(n), Args: large})
	}
	point := new(pdptest.Recorder)
	check := func(task string) pep.Decision {
		call, _ := calls.Of(task)
		return adapter.Gate{Guard: pep.New(point)}.Answering(call).Check(t.Context(), []byte("{}"))
	}
	if d := check("wanted"); d.Allowed || !strings.Contains(d.Message, "32 MiB") {
		t.Errorf("got %+v", d)
	}
	if d := check("unwanted"); !d.Allowed {
		t.Errorf("got %+v", d)
	}
	point.Expect(t, "tool b d2")
}
