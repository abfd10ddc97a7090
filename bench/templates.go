package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"text/template"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A user's policy has its calls, and any large data, as templates that give other JSON each time.

// expand returns n documents from a template in a policy's folder, or none if there is no such file.
func expand(policy, file string, n int) (documents [][]byte) {
	text, err := policyFiles.ReadFile(path.Join("policies", policy, file))
	if err != nil {
		return nil
	}
	r := rand.New(rand.NewPCG(1, uint64(len(file))))
	form := template.Must(template.New(policy + "/" + file).Funcs(template.FuncMap{
		"pick":    func(choices ...any) any { return pick(r, choices...) },
		"between": func(least, most int) int { return least + r.IntN(most-least+1) },
		"chance":  func(percent int) bool { return r.IntN(100) < percent },
		"price":   func(most int) string { return fmt.Sprintf("%d.%02d", r.IntN(most), r.IntN(100)) },
		"comma":   func(position int) string { return ","[:min(position, 1)] },
	}).Parse(string(text)))
	for range n {
		var loose, compact bytes.Buffer
		must(0, form.Execute(&loose, nil))
		if err := json.Compact(&compact, loose.Bytes()); err != nil {
			panic(fmt.Errorf("%s: %w in %s", form.Name(), err, &loose))
		}
		documents = append(documents, compact.Bytes())
	}
	return documents
}

// requestsFrom reads documents in the form that `interlock decide` takes.
func requestsFrom(documents [][]byte) (requests []*pb.DecideRequest) {
	for _, document := range documents {
		var call struct {
			Stage, Tool, Session  string
			Args, Context, Result json.RawMessage
			Principal             struct {
				ID            string
				Roles, Scopes []string
				Claims        json.RawMessage
			}
		}
		must(0, json.Unmarshal(document, &call))
		who := call.Principal
		requests = append(requests, &pb.DecideRequest{
			Stage: call.Stage, Tool: call.Tool, Session: call.Session,
			ArgsJson: string(call.Args), ContextJson: string(call.Context), ResultJson: string(call.Result),
			Principal: &pb.Principal{Id: who.ID, Roles: who.Roles, Scopes: who.Scopes, ClaimsJson: string(who.Claims)},
		})
	}
	return requests
}
