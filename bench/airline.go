package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A recording is a line of the file in -traffic.
type recording struct {
	Steps []struct {
		Tool   string
		Args   json.RawMessage
		Result string
		// Write is failed, expected or unexpected, and empty for a read.
		Write string
	}
}

const airlineContext = `{"time": "2024-05-15T15:00:00"}`

// airline decides recorded conversations. A call that is stopped has no result.
func (b *bench) airline() {
	if b.traffic == "" {
		return
	}
	ctx, file := context.Background(), must(os.Open(b.traffic))
	defer file.Close()
	p := must(pdp.Open("policies/airline", pdp.WithMemoryState(), quiet))
	calls, stopped := map[string]int64{}, map[string]int64{}
	for lines, n := json.NewDecoder(file), 0; lines.More(); n++ {
		var c recording
		must(0, lines.Decode(&c))
		for _, step := range c.Steps {
			call := &pb.DecideRequest{Tool: step.Tool, ArgsJson: string(step.Args), Session: strconv.Itoa(n), ContextJson: airlineContext, NoWait: true}
			d := must(p.Decide(ctx, call))
			calls[step.Write]++
			if d.GetEffect() == pb.EffectAllow {
				call.Stage, call.ResultOf, call.ResultJson = "output", d.GetId(), textResult(step.Result)
				d = must(p.Decide(ctx, call))
			}
			if d.GetEffect() != pb.EffectAllow {
				stopped[step.Write]++
			}
		}
	}
	must(0, p.Close())
	for _, kind := range []string{"unexpected", "expected", "failed"} {
		b.add(fmt.Sprintf("Of %d %s writes, those stopped", calls[kind], kind), "", count, stopped[kind], 0)
	}
	b.add(fmt.Sprintf("Of %d reads, those stopped", calls[""]), "", count, stopped[""], 0)
}

func textResult(text string) string {
	content := []map[string]string{{"type": "text", "text": text}}
	return string(must(json.Marshal(map[string]any{"content": content, "isError": strings.HasPrefix(text, "Error")})))
}
