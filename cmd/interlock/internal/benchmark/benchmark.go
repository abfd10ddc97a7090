// Package benchmark times a policy on given calls, compiled and on OPA.
package benchmark

import (
	"fmt"
	"time"

	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Report is what [Run] has measured.
type Report struct {
	Calls     int            `json:"calls"`
	Effects   map[string]int `json:"effects"`
	Fallbacks int            `json:"fallbacks"`
	Compiled  timing.Summary `json:"compiled"`
	OPA       timing.Summary `json:"opa"`
	Decide    timing.Summary `json:"decide"`
}

// Run spends a time on each measurement.
func Run(policy string, calls []*pb.DecideRequest, each time.Duration) (*Report, error) {
	compiled, err := authoring.NewWorkload(policy, pdp.EngineCompiled, calls)
	if err != nil {
		return nil, err
	}
	opa, err := authoring.NewWorkload(policy, pdp.EngineOPA, calls)
	if err != nil {
		return nil, err
	}
	report := &Report{Calls: len(calls), Effects: map[string]int{}}
	for i := range calls {
		outcome := compiled.Evaluate(i)
		if outcome.Rule == "engine.budget" { // OPA runs without a budget here
			return nil, fmt.Errorf("call %d: the rules run out of time", i+1)
		}
		report.Effects[outcome.Effect]++
		if outcome.OnOPA {
			report.Fallbacks++
		}
	}
	times := timing.Compare(len(calls), each,
		func(i int) { compiled.Evaluate(i) }, func(i int) { opa.Evaluate(i) }, func(i int) { compiled.Decide(i) })
	report.Compiled, report.OPA, report.Decide = times[0], times[1], times[2]
	return report, nil
}
